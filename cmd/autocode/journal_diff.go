package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func journalDiffCommand() command {
	return command{
		name: "journal diff", args: "SOURCE AT AT", least: 3, most: 3,
		summary:   "Print a patch between two positions",
		details:   "`git apply` accepts it: modes, links and binary files too. On a terminal it is\ncoloured and escaped instead.",
		example:   "autocode journal diff ./recording 1 end --stat",
		onlyReads: true, paged: true,
		declare: func(flags *pflag.FlagSet) action {
			stat := flags.Bool("stat", false, "only count the lines added and removed in each file")
			globs := flags.StringArray("path", nil, "only files that match `GLOB`")
			between := atPoint(func(ctx context.Context, a *app, history *engine.History, from engine.Point, rest []string) error {
				to, err := history.Locate(rest[0])
				if err != nil {
					return err
				}
				forPeople := !a.json && (*stat || a.Out.IsTerminal())
				return a.answerChanges(ctx, ui.Diff{History: history, From: from, To: to, Globs: *globs, Renames: forPeople}, *stat)
			})
			return func(ctx context.Context, a *app, args []string) error {
				second := engine.ParsePosition(args[2])
				if second.Run != "" && second.Run != args[0] && second.Run != nameHere(ctx, args[0]) {
					return usagef("%s is of another session or run than the first position; a patch lies within one", args[2])
				}
				args[2] = second.At
				return between(ctx, a, args)
			}
		},
	}
}
