package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func forkCommand() command {
	return command{
		name: "fork", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary: "Try again from an earlier turn or call, in a new workspace",
		details: "Given a call, its turn starts from the tree just before that call.\n" +
			"The result is a run like any other, in a workspace of its own. `apply` brings it home.",
		example: "autocode fork --before turn#2 --message 'Keep the old API' --provider codex",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			var options engine.ForkOptions
			flags.StringVar(&options.Before, "before", "", "the `POSITION` to do anew: a turn (turn#2), a stage (build#2) or a call (turn#2.7)")
			parsedFlag(flags, "message", "give the agent `TEXT` as a new instruction there", nonBlank, storeIn(&options.Message))
			flags.StringVar(&options.Into, "into", "", "create `RUN`, which is WORKSPACE/.autocode/runs/NAME in a new workspace (default: one in your state folder)")
			flags.BoolVar(&options.FinalChecks, "final-checks", false, "take the rounds of checks before the fork as recorded")
			routes := declareRoutes(flags)
			supplies := declareSupplies(flags)
			return func(ctx context.Context, a *app, args []string) error {
				if err := required(flags, "before"); err != nil {
					return err
				}
				if position := engine.ParsePosition(options.Before); position.Run != "" && (flags.NArg() == 0 || position.Run == nameHere(ctx, args[0])) {
					args[0], options.Before = position.Run, position.At
				}
				options.Roles, options.Supplies, options.Confirm = routes.changes(), supplies.Supplies, a.confirm(ctx, supplies.yes)
				return a.withHistory(ctx, args[0], func(history *engine.History) error {
					run, err := engine.Fork(ctx, history, options, a.narratingHost(a.progressOut()))
					if err != nil {
						return err
					}
					defer run.Close()
					return a.drive(ctx, a.progressOut(), run)
				})
			}
		},
	}
}
