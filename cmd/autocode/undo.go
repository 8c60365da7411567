package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func undoCommand() command {
	return command{
		name: "undo", args: "[POSITION]", most: 1,
		summary: "Take back an agent's turn or call, and keep all later work",
		details: "The default is the newest turn in this worktree that changed files and is not undone.\n" +
			"If later work clashes with it, nothing changes. Git's refs and index are never touched.",
		example: "autocode undo turn#2.3",
		declare: func(flags *pflag.FlagSet) action {
			return editAction(flags, func(ctx context.Context, a *app, args []string, options engine.EditOptions) (engine.Edit, error) {
				if len(args) > 0 && args[0] == "" {
					return engine.Edit{}, usagef("the POSITION is empty")
				}
				return engine.Undo(ctx, append(args, "")[0], options, a.quietHost())
			})
		},
	}
}
