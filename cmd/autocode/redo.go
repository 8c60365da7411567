package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func redoCommand() command {
	return command{
		name:    "redo",
		summary: "Take back the last undo, rewind or restore",
		example: "autocode redo",
		declare: func(flags *pflag.FlagSet) action {
			return editAction(flags, func(ctx context.Context, a *app, _ []string, options engine.EditOptions) (engine.Edit, error) {
				return engine.Redo(ctx, options, a.quietHost())
			})
		},
	}
}
