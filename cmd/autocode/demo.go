package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/demo"
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func demoCommand() command {
	return command{
		name:    "demo",
		summary: "Replay the built-in example, with fresh checks",
		details: "The example is a small Go task, recorded from a scripted agent. Its checks need\nGo; without it, the demo is a simulation.",
		example: "autocode demo --dir /tmp/autocode-demo",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			dir := flags.String("dir", "", "put the recording and its replay in `DIR` (default: a new temporary folder)")
			return func(ctx context.Context, a *app, _ []string) (err error) {
				if *dir == "" {
					if *dir, err = os.MkdirTemp("", "autocode-demo-"); err != nil {
						return err
					}
				}
				recording := filepath.Join(*dir, "recording")
				if err := writeDemo(ctx, recording); err != nil {
					return err
				}
				a.progressOut().Printf("Replaying a recording of a scripted agent. No model is called.\n")
				err = a.withHistory(ctx, recording, func(history *engine.History) error { return a.replayDemo(ctx, history, *dir) })
				if err == nil {
					suggestDemo(a.progressOut(), recording)
				}
				return err
			}
		},
	}
}

func writeDemo(ctx context.Context, dir string) error {
	embedded, err := engine.OpenHistoryFS(demo.Recording())
	if err != nil {
		return err
	}
	defer embedded.Close()
	_, err = embedded.Export(ctx, dir, engine.Host{})
	return err
}

func (a *app) replayDemo(ctx context.Context, history *engine.History, dir string) error {
	options := engine.ReplayOptions{Into: filepath.Join(dir, "workspace", ".autocode", "runs", "demo"), Confirm: a.confirm(ctx, true)}
	if _, err := exec.LookPath("go"); err != nil {
		a.warn("the example's checks need Go, which is not on PATH, so this is a simulation")
		options.RecordedChecks = true
	}
	// The example is a module of its own, whatever the user's Go settings say.
	host := a.narratingHost(a.progressOut())
	host.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false", "GO111MODULE=on", "GOOS=", "GOARCH=")
	if _, err := os.UserCacheDir(); err != nil && os.Getenv("GOCACHE") == "" {
		cache, err := filepath.Abs(filepath.Join(dir, "go-cache"))
		if err != nil {
			return err
		}
		host.Env = append(host.Env, "GOCACHE="+cache)
	}
	run, err := engine.Replay(ctx, history, options, host)
	if err != nil {
		return err
	}
	defer run.Close()
	return a.drive(ctx, a.progressOut(), run)
}

func suggestDemo(out *term.Stream, recording string) {
	out.Printf("\n%s\n", out.Paint(term.Bold, "Things to try on it"))
	for _, try := range []struct {
		why   string
		words []string
	}{
		{"The timeline, with each tool call", []string{"journal", "log", recording}},
		{"Step through it, forwards and backwards", []string{"debug", recording}},
		{"The agent also broke something that no test covers. Find the tool call", []string{"bisect", recording, "--", "sh", "-c", demo.Probe}},
		{"All of it on one page", []string{"report", recording, "--out", filepath.Join(filepath.Dir(recording), "report.html")}},
	} {
		out.Printf("  %s\n  %s\n", out.Paint(term.Dim, term.Safe("# "+try.why)), commandLine(try.words...))
	}
}
