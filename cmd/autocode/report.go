package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/page"
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func reportCommand() command {
	return command{
		name: "report", args: "SOURCE --out FILE", least: 1, most: 1,
		summary: "Write one HTML page to step through a run",
		details: "The page works offline and fetches nothing. Link to a step by its position, as in\n" +
			"report.html#build#2.7. It holds prompts, output and diffs, so read it before you\nshare it.",
		example: "autocode report ./recording --out report.html",
		declare: func(flags *pflag.FlagSet) action {
			out := flags.String("out", "", "the `FILE` to write, or to replace")
			return func(ctx context.Context, a *app, args []string) error {
				if err := required(flags, "out"); err != nil {
					return err
				}
				return a.withHistory(ctx, args[0], func(history *engine.History) error { return a.report(ctx, history, *out) })
			}
		},
	}
}

func (a *app) report(ctx context.Context, history *engine.History, out string) error {
	path, err := reportPath(history, out)
	if err != nil {
		return err
	}
	document, err := page.New(ctx, history, a.quietHost().Observer)
	if err != nil {
		return err
	}
	if err := replaceFile(path, document.Write); err != nil {
		return fmt.Errorf("write %s: %w", out, err)
	}
	a.answer(struct {
		Path   string        `json:"path"`
		Digest events.Digest `json:"recording_sha256"`
	}{path, history.Digest()}, func(out *term.Stream) { out.Printf("Wrote %s. Open it in a browser.\n", shortPath(path)) })
	return nil
}

// reportPath returns where out really is, and refuses a place that is inside the history or is no ordinary file.
func reportPath(history *engine.History, out string) (string, error) {
	if info, err := os.Stat(out); err == nil && !info.Mode().IsRegular() || os.IsPathSeparator(out[len(out)-1]) {
		return "", fmt.Errorf("%s is not an ordinary file; give --out a name such as report.html", out)
	}
	if err := history.Outside(out); err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(out); err == nil {
		out = target
	}
	return filepath.Abs(out)
}

// replaceFile leaves either all that write wrote, or what was there before.
func replaceFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".autocode-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
