package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func approveCommand() command {
	return command{
		name:    "approve",
		summary: "Approve the plan or the human review, then advance",
		example: "autocode approve --token 3f9c2a7e51d0b648",
		declare: func(flags *pflag.FlagSet) action {
			token, check := declareToken(flags)
			return decisionAction(flags, check, func(ctx context.Context, run *engine.TaskRun, _ []string) error {
				return run.Approve(ctx, *token)
			})
		},
	}
}

func declareToken(flags *pflag.FlagSet) (token *string, check func([]string) error) {
	token = flags.String("token", "", "the request's `TOKEN`, which status shows")
	return token, func([]string) error { return required(flags, "token") }
}
