package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func statusCommand() command {
	return command{
		name:    "status",
		summary: "Show where a run stands, and what it needs",
		example: "autocode status --json",
		declare: func(flags *pflag.FlagSet) action {
			which := declareRun(flags)
			return func(ctx context.Context, a *app, _ []string) error {
				if workspace, err := findWorkspace(*which.workspace); err == nil {
					if trouble := engine.HookTrouble(workspace, a.quietHost()); trouble != "" {
						a.warn("hooks have had trouble: " + trouble)
					}
				}
				run, err := which.open(ctx, a.quietHost())
				if err != nil {
					return err
				}
				defer run.Close()
				view, err := run.Status(ctx)
				if err == nil {
					a.answerView(a.Out, run.Dir(), view, false)
				}
				return err
			}
		},
	}
}
