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
			"With no PATH it sets all that are captured. An ignored file is never touched.",
		example: "autocode restore --before turn#3 src/login.go",
		declare: func(flags *pflag.FlagSet) action {
			before := flags.Bool("before", false, "take what they were before the position")
			return editAction(flags, func(ctx context.Context, a *app, args []string, common engine.EditOptions) (engine.Edit, error) {
				options := engine.RestoreOptions{EditOptions: common, Before: *before}
				for _, typed := range args[1:] {
					if typed == "" {
						return engine.Edit{}, usagef("a PATH is empty")
					}
					path, err := pathInWorkspace(common.Workspace, typed)
					if err != nil {
						return engine.Edit{}, err
					}
					options.Paths = append(options.Paths, path)
				}
				return engine.Restore(ctx, args[0], options, a.quietHost())
			})
		},
	}
}
