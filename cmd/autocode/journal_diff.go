package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func diffCommand() command {
	return command{
		name: "journal diff", args: "SOURCE AT AT", least: 3, most: 3,
		summary:   "Print a patch between two positions",
		details:   "`git apply` accepts it: modes, links and binary files too. On a terminal it is\ncoloured and escaped instead.",
		example:   "autocode journal diff ./recording 1 end --stat",
		onlyReads: true,
		declare: func(flags *pflag.FlagSet) action {
			stat := flags.Bool("stat", false, "only count the lines added and removed in each file")
			globs := flags.StringArray("path", nil, "only files that match `GLOB`")
			return atPoint(func(ctx context.Context, a *app, history *engine.History, from engine.Point, rest []string) error {
				to, err := history.Locate(rest[0])
				if err != nil {
					return err
				}
				switch changes := (ui.Diff{History: history, From: from, To: to, Globs: *globs}); {
				case a.json:
					return a.answerInPieces(func(answer *ui.JSONObject) error { return changes.AddTo(ctx, answer, !*stat) })
				case *stat:
					return changes.PrintStat(ctx, a.Out)
				case a.Out.IsTerminal():
					_, err := changes.Preview(ctx, a.Out)
					return err
				default:
					return changes.WriteExact(ctx, a.Out, a.warn)
				}
			})
		},
	}
}
