package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func resumeCommand() command {
	return command{
		name:    "resume",
		summary: "Continue after a pause or a crash",
		details: "On a replay it only continues the replay.",
		example: "autocode resume --role builder.effort=high",
		declare: func(flags *pflag.FlagSet) action {
			routes := declareRoutes(flags)
			return decisionAction(flags, nil, func(ctx context.Context, run *engine.TaskRun, _ []string) error {
				return run.Resume(ctx, routes.changes()...)
			})
		},
	}
}
