package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

// withHistory opens a SOURCE. A recording is verified whole, so that no command passes over a damaged
// one. A saved run is verified as it is read, since its owner must still look into it and export can mend it.
func (a *app) withHistory(ctx context.Context, path string, use func(*engine.History) error) error {
	history, err := a.openSource(ctx, path)
	if err != nil {
		return err
	}
	defer history.Close()
	if !history.IsRun() {
		if err := history.VerifyPayloads(ctx, a.quietHost().Observer); err != nil {
			return err
		}
		a.Status(nil)
	}
	return use(history)
}

func (a *app) openSource(ctx context.Context, typed string) (*engine.History, error) {
	if isRange(typed) {
		workspace, err := findWorkspace("")
		if err != nil {
			return nil, err
		}
		return engine.OpenRange(ctx, workspace, typed, a.quietHost())
	}
	path, err := findSource(ctx, typed, "")
	if err != nil {
		return nil, err
	}
	return engine.OpenHistory(path)
}

// isRange reports whether an argument is a RANGE. A file or folder of that very name wins.
func isRange(typed string) bool {
	_, absent := os.Lstat(typed)
	return engine.IsRange(typed) && absent != nil
}

// findSource returns the path of a SOURCE. A run's name wins over a file or folder that is neither run nor recording.
func findSource(ctx context.Context, typed, workspace string) (string, error) {
	switch {
	case typed == "":
		return "", usagef("the SOURCE is empty")
	case typed == newestSource:
		return findRun(ctx, "", workspace)
	case strings.ContainsRune(typed, filepath.Separator) || engine.IsHistory(typed) || isRange(typed):
		return typed, nil
	}
	dir, err := findRun(ctx, typed, workspace)
	if _, absent := os.Lstat(typed); err != nil && absent == nil {
		return typed, nil // Opening it says what is wrong with it.
	}
	return dir, err
}

// findRun returns the path of the run or session with a name, or of the newest if that is empty.
func findRun(ctx context.Context, name, workspace string) (string, error) {
	workspace, err := findWorkspace(workspace)
	if err != nil && name != "" {
		return "", fmt.Errorf("%s is neither a saved run nor a recording: there is no such file, and no project here to look the name up in", name)
	} else if err != nil {
		return "", err
	}
	dir, err := engine.FindRun(ctx, workspace, name, engine.Host{})
	return ui.ShortPath(dir), err
}

// newestSource stands for the newest run or session, where a POSITION names none. No file can have this name.
const newestSource = "\x00newest"

// splitPosition turns a leading POSITION into SOURCE and AT. A file or folder of that very name stays a SOURCE.
func splitPosition(args []string) []string {
	if len(args) == 0 {
		return args
	}
	position := engine.ParsePosition(args[0])
	if _, err := os.Lstat(args[0]); err == nil || position.Run == "" && !strings.Contains(position.At, "#") || strings.Contains(position.At, "/") {
		return args
	}
	return append([]string{cmp.Or(position.Run, newestSource), position.At}, args[1:]...)
}

// onHistory is the action of a command whose first argument is a SOURCE.
func onHistory(act func(ctx context.Context, a *app, history *engine.History, rest []string) error) action {
	return func(ctx context.Context, a *app, args []string) error {
		return a.withHistory(ctx, args[0], func(history *engine.History) error { return act(ctx, a, history, args[1:]) })
	}
}

// atPoint is the action of a command whose first arguments are SOURCE and AT.
func atPoint(act func(ctx context.Context, a *app, history *engine.History, point engine.Point, rest []string) error) action {
	return func(ctx context.Context, a *app, args []string) error {
		return a.withHistory(ctx, args[0], func(history *engine.History) error {
			point, err := history.Locate(args[1])
			if err != nil {
				return err
			}
			return act(ctx, a, history, point, args[2:])
		})
	}
}

// nameHere returns the name by which this workspace knows a SOURCE, or "" if it is none of its runs and sessions.
func nameHere(ctx context.Context, typed string) string {
	path, err := findSource(ctx, typed, "")
	if err != nil {
		return ""
	}
	path, _ = filepath.Abs(path)
	named, _ := findRun(ctx, filepath.Base(path), "")
	one, _ := os.Stat(path)
	if other, _ := os.Stat(named); !os.SameFile(one, other) {
		return ""
	}
	return filepath.Base(path)
}
