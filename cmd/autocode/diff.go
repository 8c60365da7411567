package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func diffCommand() command {
	return command{
		name: "diff", args: "[POSITION | RANGE] [-- PATH...]", most: -1,
		summary: "Show an agent's own changes as a patch",
		details: "Your own edits and Git's changes are left out. The default is the newest turn in this\n" +
			"worktree that changed files, or these paths. In a pipe or a file, `git apply` accepts it.",
		example:   "autocode diff --stat\nautocode diff turn#2 -- src '*.go'\nautocode diff main..HEAD",
		onlyReads: true, paged: true,
		declare: func(flags *pflag.FlagSet) action {
			stat := flags.Bool("stat", false, "only count the lines added and removed in each file")
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				named, paths, err := splitPaths(workspace, args, flags.ArgsLenAtDash())
				if err != nil {
					return err
				}
				turns, err := a.chooseTurns(ctx, workspace, named, func(turn engine.Turn) bool {
					return !turn.TakesBack() && (slices.ContainsFunc(turn.Paths, among(paths)) || gapOf(turn) != "")
				})
				if err != nil {
					return err
				}
				a.warnOfDoubts(turns, among(paths))
				return withWork(ctx, turns, withMatches(paths, turns), func(work *engine.Work) error { return a.answerChanges(ctx, work, *stat) })
			}
		},
	}
}

// splitPaths parts the argument that names turns from the paths. As in Git, -- may be left out before patterns, and paths that exist.
func splitPaths(workspace string, args []string, dash int) (named, paths []string, err error) {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil || isPattern(path)
	}
	if dash < 0 {
		if dash = min(1, len(args)); dash == 1 && exists(args[0]) {
			dash = 0
		}
		if at := slices.IndexFunc(args[dash:], func(path string) bool { return !exists(path) }); at >= 0 {
			return nil, nil, usagef("there is no file %s; put -- before a path that is gone, and use `autocode journal diff` to compare two positions", args[dash+at])
		}
	} else if dash > 1 {
		return nil, nil, usagef("diff has no use for %q; `autocode journal diff` compares two positions", args[1])
	}
	for _, typed := range args[dash:] {
		path, err := pathInWorkspace(workspace, typed)
		if err != nil {
			return nil, nil, err
		}
		paths = append(paths, path)
	}
	return args[:dash], paths, nil
}

func isPattern(path string) bool { return strings.Contains(path, "*") }

// among returns the test of whether a file is, or lies in, one of some paths. With no paths, every file does.
// As in Git, a * stands for any text, slashes included.
func among(paths []string) func(file string) bool {
	return func(file string) bool {
		return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return path == "." || startsLike(file+"/", path+"/") })
	}
}

func startsLike(text, pattern string) bool {
	pieces := strings.Split(pattern, "*")
	text, found := strings.CutPrefix(text, pieces[0])
	for n := 1; found && n < len(pieces); n++ {
		_, text, found = strings.Cut(text, pieces[n])
	}
	return found
}

// withMatches adds to some paths the turns' files that the patterns among them stand for.
func withMatches(paths []string, turns []engine.Turn) []string {
	if !slices.ContainsFunc(paths, isPattern) {
		return paths
	}
	var files []string
	for _, turn := range turns {
		files = append(files, turn.Paths...)
	}
	wanted := among(paths)
	return append(slices.DeleteFunc(files, func(file string) bool { return !wanted(file) }), paths...)
}

func gapOf(turn engine.Turn) string { return events.Notes{NotCaptured: turn.NotCaptured}.Gap() }

// warnOfDoubts says where a patch may have more or less than the agent's changes.
func (a *app) warnOfDoubts(turns []engine.Turn, shown func(file string) bool) {
	for _, turn := range turns {
		if gap := gapOf(turn); gap != "" {
			a.warn(fmt.Sprintf("some changes of %s were not captured: %s", turn.Position, gap))
		}
		for _, call := range turn.Calls {
			if doubtful := slices.DeleteFunc(slices.Clone(call.Doubtful), func(file string) bool { return !shown(file) }); len(doubtful) > 0 {
				a.warn(fmt.Sprintf("someone else may have changed %s while %s ran, such as %s", ui.Plural(len(doubtful), "file"), call.Position, doubtful[0]))
			}
		}
	}
}

// answerChanges gives a script JSON, a person colours, and a pipe the exact patch.
func (a *app) answerChanges(ctx context.Context, changes ui.Changes, stat bool) error {
	switch {
	case a.json:
		return a.answerInPieces(func(answer *ui.JSONObject) error { return ui.AddChanges(ctx, answer, changes, !stat) })
	case stat:
		return ui.PrintStat(ctx, a.Out, changes)
	case a.Out.IsTerminal():
		return ui.PrintChanges(ctx, a.Out, changes)
	}
	return ui.WriteExact(ctx, a.Out, changes, a.warn)
}
