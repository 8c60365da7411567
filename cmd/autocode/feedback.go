package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func feedbackCommand() command {
	return command{
		name: "feedback", args: "TEXT", least: 1, most: 1,
		summary: "Send the plan back or reject a human review, then advance",
		example: `autocode feedback --token 3f9c2a7e51d0b648 "Leave the public API as it is"`,
		declare: func(flags *pflag.FlagSet) action {
			token, check := declareToken(flags)
			return decisionAction(flags, check, func(ctx context.Context, run *engine.TaskRun, args []string) error {
				return run.Feedback(ctx, *token, args[0])
			})
		},
	}
}
