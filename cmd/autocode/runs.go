package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func runsCommand() command {
	return command{
		name:      "runs",
		summary:   "List the sessions and runs here, newest first",
		example:   "autocode runs",
		onlyReads: true,
		declare: func(flags *pflag.FlagSet) action {
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, _ []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				runs, err := engine.Runs(ctx, workspace, a.quietHost())
				if err != nil {
					return err
				}
				if report := engine.TrimReport(workspace, a.quietHost()); report != "" {
					a.warn(report)
				}
				a.answer(struct {
					Runs []engine.RunInfo `json:"runs"`
				}{ui.NeverNull(runs)}, func(out *term.Stream) {
					if ui.PrintRuns(out, runs); len(runs) == 0 {
						out.Printf("There is no run in %s.\n", workspace)
					}
				})
				return nil
			}
		},
	}
}
