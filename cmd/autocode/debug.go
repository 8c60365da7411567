package main

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/repl"
	"github.com/autocode/autocode/engine"
)

func debugCommand() command {
	return command{
		name: "debug", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary: "Step through a run, forwards and backwards",
		details: "It works in a scratch workspace, and runs none of the recording's commands unless\n" +
			"told to. It reads commands from the terminal or from stdin; `help` lists them.",
		example: "autocode debug ./recording\nprintf 'break fail\\ncontinue\\ndiff\\n' | autocode debug ./recording",
		handles: []os.Signal{os.Interrupt},
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			supplies := declareSupplies(flags)
			return onHistory(func(ctx context.Context, a *app, history *engine.History, _ []string) error {
				opening, stop := signal.NotifyContext(ctx, os.Interrupt)
				debugger, err := engine.Debug(opening, history, supplies.Supplies, a.quietHost())
				stop()
				if err != nil {
					return err
				}
				a.Status(nil)
				prompt := &repl.Prompt{Terminal: a.Terminal, JSON: a.json, History: history, Debugger: debugger}
				prompt.Confirm = func(ctx context.Context, commands []string) error {
					err := a.confirm(ctx, supplies.yes)(engine.Exposure{Commands: commands, Sandbox: supplies.Sandbox, Network: supplies.Network})
					supplies.yes = supplies.yes || err == nil && len(commands) > 0
					return err
				}
				return errors.Join(prompt.Run(ctx), debugger.Close())
			})
		},
	}
}
