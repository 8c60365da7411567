package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func statsCommand() command {
	return command{
		name: "stats", args: "[RANGE]", most: 1,
		summary: "Count turns, tokens and lines, by agent and model",
		details: "Kept lines are those that `blame` still gives to the agent. A - is a count that is not\n" +
			"known, and a + marks a sum that some turns did not report.",
		example:   "autocode stats --since 7d",
		onlyReads: true,
		declare: func(flags *pflag.FlagSet) action {
			var options engine.LogOptions
			parsedFlag(flags, "since", "only turns since `WHEN`: a duration such as 2h or 7d, or a date", parseSince, storeIn(&options.Since))
			everywhere := flags.Bool("all", false, "count the sessions of every repository")
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				if len(args) > 0 {
					if options.Range = args[0]; !engine.IsRange(args[0]) || *everywhere {
						return usagef("stats takes either --all or a RANGE of this repository, such as main..HEAD")
					}
				}
				count := engine.Stats
				workspace, err := findWorkspace(*given)
				if err != nil && (!*everywhere || *given != "") {
					return err
				} else if *everywhere {
					count = engine.StatsEverywhere
				}
				rows, err := count(ctx, workspace, options, a.quietHost())
				if err != nil {
					return err
				}
				a.answer(struct {
					Agents []engine.AgentStats `json:"agents"`
				}{rows}, func(out *term.Stream) { ui.PrintStats(out, rows) })
				return nil
			}
		},
	}
}
