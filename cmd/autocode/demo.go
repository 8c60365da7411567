package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/demo"
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func demoCommand() command {
	return command{
		name:    "demo",
		summary: "Replay an example, and leave a session to try things on",
		details: "The example is a small Go task, recorded from a scripted agent. Its checks need\nGo; without it, the demo is a simulation. The session is a scripted agent's too.\n" +
			"Its history goes to your state folder, and no hook is installed.",
		example: "autocode demo --dir /tmp/autocode-demo",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			dir := flags.String("dir", "", "put the recording, its replay and the session's project in `DIR` (default: a new temporary folder)")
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
				if err != nil {
					return err
				}
				project := filepath.Join(*dir, "session")
				if err := a.recordDemoSession(ctx, project); ctx.Err() != nil {
					return ctx.Err()
				} else if err != nil {
					a.warn("there is no session to try things on: " + err.Error())
					project = ""
				}
				return suggestDemo(a.progressOut(), recording, project)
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
	// The example is part of this program. With no state folder to note that in, the suggested commands use the sandbox.
	_ = embedded.Trust(engine.Host{})
	_, err = embedded.Export(ctx, dir, engine.Host{})
	return err
}

func (a *app) replayDemo(ctx context.Context, history *engine.History, dir string) error {
	options := engine.ReplayOptions{Into: filepath.Join(dir, "workspace", ".autocode", "runs", "demo"), Confirm: a.confirm(ctx, true)}
	options.NoSandbox = true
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

func (a *app) recordDemoSession(ctx context.Context, project string) error {
	project, err := filepath.Abs(project)
	if err != nil {
		return err
	}
	return demo.PlaySession(ctx, project, func(input []byte) error { return engine.Feed(ctx, project, demo.Agent, input, a.quietHost()) })
}

// suggestDemo prints lines to paste, in order. The project is that of the session, if there is one.
func suggestDemo(out *term.Stream, recording, project string) error {
	heading := func(text term.Safe) { out.Printf("\n%s\n", out.Paint(term.Bold, text)) }
	try := func(why term.Safe, line string) { out.Printf("  %s\n  %s\n", out.Paint(term.Dim, "# "+why), line) }
	dir := filepath.Dir(recording)
	if _, err := exec.LookPath("autocode"); err != nil {
		bin, err := copyOwnProgram(filepath.Join(dir, "bin"))
		if err != nil {
			return err
		}
		heading("autocode is not on your PATH")
		try("Use this copy for now", "export PATH="+engine.CommandLine(bin)+`:"$PATH"`)
	}
	heading("Things to try on the recording")
	try("The timeline, with each tool call", ui.CommandLine("journal", "log", recording))
	try("The agent also broke something that no test covers. Find the tool call", ui.CommandLine("bisect", recording, "--", "sh", "-c", demo.Probe))
	try("All of it on one page", ui.CommandLine("report", recording, "--out", filepath.Join(dir, "report.html")))
	try("Step through it, forwards and backwards", ui.CommandLine("debug", recording))
	if project != "" {
		heading("Things to try on a session, also of a scripted agent")
		try("Its project", engine.CommandLine("cd", project))
		try("What was asked, and what each call changed", ui.CommandLine("log"))
		try("Get back the notes that it deleted", ui.CommandLine("undo"))
		try("Who wrote each line", ui.CommandLine("blame", "price.sh"))
	}
	out.Printf("\nTo record your own agent, run `autocode enable` in your repository.\n")
	return nil
}

// copyOwnProgram copies this program into dir, since `go run` deletes it afterwards. It returns dir's absolute path.
func copyOwnProgram(dir string) (string, error) {
	own, err := ownPath()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(own)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "autocode"), program, 0o777); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}
