package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func followUpCommand() command {
	return command{
		name: "follow-up", args: "TEXT", least: 1, most: 1,
		summary: "Give a finished run more to do",
		details: "A run that `record` made needs --provider, since its command is not kept.",
		example: `autocode follow-up "Document the new flag too"`,
		declare: func(flags *pflag.FlagSet) action {
			routes := declareRoutes(flags)
			return decisionAction(flags, nil, func(ctx context.Context, run *engine.TaskRun, args []string) error {
				return run.FollowUp(ctx, args[0], routes.changes()...)
			})
		},
	}
}
