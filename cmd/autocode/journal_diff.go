package main

import (
	"context"
	"strings"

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
			return func(ctx context.Context, a *app, args []string) error {
				if name, at, named := strings.Cut(args[2], ":"); named && name != nameHere(ctx, args[0]) {
					return usagef("%s is of another session or run than the first position; a patch lies within one", args[2])
				} else if named {
					args[2] = at
				}
				return between(ctx, a, args)
			}
		},
	}
}
