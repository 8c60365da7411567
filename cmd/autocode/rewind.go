package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func rewindCommand() command {
	return command{
		name: "rewind", args: "POSITION", least: 1, most: 1,
		summary: "Go back to before a turn, in files and conversation",
		details: "It takes back that turn and all later ones of its session, and keeps your own edits.\n" +
			"It prints the command for a new conversation that ends there. The old one stays.",
		example: "autocode rewind turn#3",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.RewindOptions
			var next engine.Continuation
			parsedFlag(flags, "agent", "go on in `NAME`, from a hand-over note: "+strings.Join(engine.Agents(), ", "), nonBlank, storeIn(&options.Agent))
			flags.BoolVar(&options.All, "all", false, "also take back the changes that may be someone else's")
			flags.BoolVar(&options.Merge, "merge", false, "take back the rest where later work clashes, leave conflict markers, and exit 1")
			return editActionThen(flags, &next, func(ctx context.Context, a *app, args []string, common engine.EditOptions) (done engine.Edit, err error) {
				position := engine.ParsePosition(args[0])
				if position.At == "" {
					return done, usagef("the POSITION is empty")
				}
				options.EditOptions = common
				done, next, err = engine.Rewind(ctx, position, options, a.quietHost())
				return done, err
			})
		},
	}
}
