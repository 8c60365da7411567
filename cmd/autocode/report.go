package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/page"
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func reportCommand() command {
	return command{
		name: "report", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary: "Review a session, a run or a range of commits in the browser",
		details: "One HTML page shows what was asked, what changed and why, and whether checks\n" +
			"passed. It works offline. Link to a step by its position: report.html#turn#2.7.\n" +
			"It holds prompts, output and diffs, so read it before you share it.",
		example: "autocode report main..HEAD\nautocode report ./recording --out report.html",
		declare: func(flags *pflag.FlagSet) action {
			out := flags.String("out", "", "write or replace `FILE` (default: open a temporary one)")
			return func(ctx context.Context, a *app, args []string) error {
				if flags.Changed("out") && *out == "" {
					return usagef("--out is empty")
				}
				source, err := findSource(ctx, args[0], "")
				if err != nil {
					return err
				}
				return a.withHistory(ctx, source, func(history *engine.History) error { return a.report(ctx, history, source, *out) })
			}
		},
	}
}

func (a *app) report(ctx context.Context, history *engine.History, source, out string) (err error) {
	var path string
	if out != "" {
		if path, err = reportPath(history, out); err != nil {
			return err
		}
	}
	options := page.Options{Host: a.quietHost()}
	if history.IsRun() {
		options.NotCurrent = whyNotCurrent(ctx, source, options.Host)
	}
	if options.Name = nameHere(ctx, source); options.Name != "" {
		workspace, err := findWorkspace("")
		if err == nil {
			options.Log, err = engine.Log(ctx, workspace, engine.LogOptions{Since: history.Events()[0].At.Add(-time.Minute)}, options.Host)
		}
		if err != nil {
			return err
		}
	}
	document, err := page.New(ctx, history, options)
	if err != nil {
		return err
	}
	if out == "" {
		path, err = writeTemporary(document.Write)
	} else {
		err = replaceFile(path, document.Write)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", cmp.Or(out, "a temporary file"), err)
	}
	a.Status(nil)
	if masked := document.Masked(); len(masked) > 0 {
		a.warn(fmt.Sprintf("the page masks what looks like a secret in %s, such as %s. The source still holds it:\n  %s",
			ui.Plural(len(masked), "changed file"), masked[0], ui.CommandLine("journal", "scan", source)))
	}
	advice := "Open it in a browser."
	if out == "" && !a.json && openInBrowser(path) {
		advice = "It is opening in your browser."
	}
	a.answer(struct {
		Path   string        `json:"path"`
		Digest events.Digest `json:"recording_sha256"`
		Masked []string      `json:"masked"`
	}{path, history.Digest(), ui.NeverNull(document.Masked())}, func(out *term.Stream) { out.Printf("Wrote %s. %s\n", ui.ShortPath(path), advice) })
	return nil
}

// whyNotCurrent holds a saved run against the files on disk. A run that cannot be asked still gets a page, which says so.
func whyNotCurrent(ctx context.Context, dir string, host engine.Host) string {
	const unknown = "the run cannot be held against its files; `autocode status` says why"
	run, err := engine.Open(dir, host)
	if err != nil {
		return unknown
	}
	defer run.Close()
	view, err := run.Status(ctx)
	if err != nil {
		return unknown
	}
	return view.NotCurrent
}

// writeTemporary makes a file that only its owner can read.
func writeTemporary(write func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp("", "autocode-report-*.html")
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return filepath.Abs(file.Name())
}

// openInBrowser reports whether $BROWSER, or else the system's opener, took the file. One that
// is still running after a moment is the browser itself, and is left to outlive this command.
func openInBrowser(path string) bool {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	command := exec.Command(cmp.Or(os.Getenv("BROWSER"), opener), path)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if command.Start() != nil {
		return false
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	select {
	case err := <-ended:
		return err == nil
	case <-time.After(time.Second):
		return true
	}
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
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return errors.Join(err, file.Cleanup())
}
