package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func recordCommand() command {
	return command{
		name: "record", args: "[--] COMMAND...", least: 1, most: -1,
		summary: "Record any command, such as an interactive agent",
		details: "The command has your terminal as if AutoCode were not there. The tree is captured\n" +
			"at each `autocode mark`, every few seconds while it changes, and at the end.\n" +
			"The command line is not recorded. Flags after the command's name are its own.\n" +
			"With --json before it, its stdout goes to stderr.",
		example: "autocode record --check 'go test ./...' -- claude",
		handles: childSignals,
		declare: func(flags *pflag.FlagSet) action {
			task := declareTask(flags)
			flags.StringVar(&task.Brief, "brief", "", "say in `TEXT` what the work is, for the list of runs and for a later agent")
			flags.SetInterspersed(false)
			return func(_ context.Context, a *app, args []string) error {
				if _, err := exec.LookPath(args[0]); err != nil && !errors.Is(err, exec.ErrDot) {
					return fmt.Errorf("nothing was recorded: %w", err)
				}
				ctx, signals := routeSignals()
				defer signals.stop()
				stdout := os.Stdout
				if a.json {
					stdout = os.Stderr
				}
				task.Command = func(_ context.Context, dir string, env []string) (int, error) {
					child := exec.Command(args[0], args[1:]...)
					child.Dir, child.Env, child.Stdin, child.Stdout, child.Stderr = dir, env, os.Stdin, stdout, os.Stderr
					return signals.run(child)
				}
				run, err := engine.Start(ctx, *task, a.narratingHost(a.Err))
				if err != nil {
					return err
				}
				defer run.Close()
				return a.drive(ctx, a.Err, run)
			}
		},
	}
}
