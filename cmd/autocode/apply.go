package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func applyCommand() command {
	return command{
		name: "apply", args: "SOURCE", least: 1, most: 1,
		summary: "Merge the change of a fork or a recording into this workspace",
		details: "It runs none of the recording's commands. If your own work clashes with it, nothing changes.",
		example: "autocode apply ../fix-login.zip",
		declare: func(flags *pflag.FlagSet) action {
			return editAction(flags, func(ctx context.Context, a *app, args []string, options engine.EditOptions) (done engine.Edit, err error) {
				err = a.withHistory(ctx, args[0], func(history *engine.History) error {
					done, err = engine.Apply(ctx, history, options, a.quietHost())
					return err
				})
				return done, err
			})
		},
	}
}
