package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func undoCommand() command {
	return command{
		name: "undo", args: "[POSITION [PATH...]]", most: -1,
		summary: "Take back an agent's turn or call, and keep all other work",
		details: "The default is the newest turn in this worktree that changed files and still stands.\n" +
			"Your edits and Git's changes stay, and so does a change that may be someone else's.\n" +
			"If later work clashes with it, nothing changes. Git's refs and index are never touched.",
		example: "autocode undo turn#2.3",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.UndoOptions
			flags.BoolVar(&options.All, "all", false, "also take back the changes that may be someone else's")
			flags.BoolVar(&options.Merge, "merge", false, "take back the rest where later work clashes, leave conflict markers, and exit 1")
			return editAction(flags, func(ctx context.Context, a *app, args []string, common engine.EditOptions) (_ engine.Edit, err error) {
				var position engine.Position
				if len(args) > 0 {
					if position = engine.ParsePosition(args[0]); position.At == "" {
						return engine.Edit{}, usagef("the POSITION is empty")
					} else if options.Paths, err = pathsInWorkspace(common.Workspace, args[1:]); err != nil {
						return engine.Edit{}, err
					}
				}
				options.EditOptions = common
				return engine.Undo(ctx, position, options, a.quietHost())
			})
		},
	}
}
