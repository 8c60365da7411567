package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func restoreCommand() command {
	return command{
		name: "restore", args: "POSITION [PATH...]", least: 1, most: -1,
		summary: "Set files to what they were after a position",
		details: "There is no merge: later changes to those files go, and `redo` brings them back.\n" +
			"With no PATH it sets all that are captured. An ignored file is set only if PATH names it.",
		example: "autocode restore --before turn#3 src/login.go",
		declare: func(flags *pflag.FlagSet) action {
			before := flags.Bool("before", false, "take what they were before the position")
			return editAction(flags, func(ctx context.Context, a *app, args []string, common engine.EditOptions) (engine.Edit, error) {
				paths, err := pathsInWorkspace(common.Workspace, args[1:])
				if err != nil {
					return engine.Edit{}, err
				}
				return engine.Restore(ctx, engine.ParsePosition(args[0]), engine.RestoreOptions{EditOptions: common, Paths: paths, Before: *before}, a.quietHost())
			})
		},
	}
}
