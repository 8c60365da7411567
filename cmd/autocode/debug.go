package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/dap"
	"github.com/autocode/autocode/cmd/autocode/internal/repl"
	"github.com/autocode/autocode/engine"
)

func debugCommand() command {
	return command{
		name: "debug", args: "[SOURCE]", most: 1,
		summary: "Step through a run, forwards and backwards",
		details: "It works in a scratch workspace, and runs none of the recording's commands unless\n" +
			"told to. It reads commands from the terminal or from stdin; `help` lists them.\n" +
			"Given a position that `log` or `blame` printed, it starts there.",
		example: "autocode debug ./recording\nprintf 'break fail\\ncontinue\\ndiff\\n' | autocode debug ./recording",
		handles: []os.Signal{os.Interrupt},
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			forEditor := flags.Bool("dap", false, "serve an editor on stdin and stdout, by the Debug Adapter Protocol")
			supplies := declareSupplies(flags)
			return func(ctx context.Context, a *app, args []string) error {
				source := newestSource
				if len(args) > 0 {
					source = args[0]
				}
				if *forEditor {
					return a.serveEditor(ctx, source, supplies.Supplies)
				}
				opening, stop := signal.NotifyContext(ctx, os.Interrupt)
				history, debugger, err := a.openDebugger(opening, source, supplies.Supplies)
				stop()
				if err != nil {
					return err
				}
				defer history.Close()
				prompt := &repl.Prompt{Terminal: a.Terminal, JSON: a.json, History: history, Debugger: debugger}
				prompt.Confirm = func(ctx context.Context, commands []string) error {
					err := a.confirm(ctx, supplies.yes)(history.Exposing(commands, supplies.Supplies, engine.Host{}))
					supplies.yes = supplies.yes || err == nil && len(commands) > 0
					return err
				}
				return errors.Join(prompt.Run(ctx), debugger.Close())
			}
		},
	}
}

// openDebugger starts at the beginning of a SOURCE, or at a POSITION. The caller closes the debugger, and then the history.
func (a *app) openDebugger(ctx context.Context, typed string, supplies engine.Supplies) (*engine.History, *engine.Debugger, error) {
	defer a.Status(nil)
	where := splitPosition([]string{typed})
	history, err := a.openSource(ctx, where[0])
	if err != nil {
		return nil, nil, err
	}
	debugger, err := engine.Debug(ctx, history, supplies, a.quietHost())
	if err != nil {
		return nil, nil, errors.Join(err, history.Close())
	}
	if len(where) > 1 {
		if _, err := debugger.Goto(ctx, where[1]); err != nil {
			return nil, nil, errors.Join(err, debugger.Close(), history.Close())
		}
	}
	return history, debugger, nil
}

// serveEditor takes the sandbox and the other supplies from the command line alone, and never from a launch request.
func (a *app) serveEditor(ctx context.Context, source string, supplies engine.Supplies) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return dap.Serve(ctx, os.Stdin, a.Out, func(ctx context.Context, launch dap.Launch) (*dap.Target, error) {
		if err := os.Chdir(cmp.Or(launch.Dir, ".")); err != nil {
			return nil, err
		}
		history, debugger, err := a.openDebugger(ctx, cmp.Or(launch.Source, source), supplies)
		if err != nil {
			return nil, err
		}
		return &dap.Target{History: history, Debugger: debugger, InProject: func(path string) (string, error) {
			workspace, err := findWorkspace("")
			if err != nil {
				return "", err
			}
			return pathInWorkspace(workspace, path)
		}}, nil
	})
}
