package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func feedbackCommand() command {
	return command{
		name: "feedback", args: "TEXT", least: 1, most: 1,
		summary: "Send back a plan or a human review, or correct a paused run",
		details: "A paused run needs no token. If it has no plan, the text goes to its agent.",
		example: `autocode feedback --token 3f9c2a7e51d0b648 "Leave the public API as it is"`,
		declare: func(flags *pflag.FlagSet) action {
			token, check := declareToken(flags)
			var opened bool
			act := decisionAction(flags, nil, func(ctx context.Context, run *engine.TaskRun, args []string) error {
				view, err := run.Status(ctx)
				if opened = true; err != nil || view.Status != engine.StatusPaused {
					if err := check(args); err != nil {
						return err
					}
				}
				return run.Feedback(ctx, *token, args[0])
			})
			return func(ctx context.Context, a *app, args []string) error {
				err := act(ctx, a, args)
				if misuse := check(args); misuse != nil && !opened { // With no run, there is no pause to excuse it.
					return misuse
				}
				return err
			}
		},
	}
}
