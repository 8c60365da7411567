package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func pullCommand() command {
	return command{
		name:    "pull",
		summary: "Fetch the histories that others have pushed",
		details: "`log`, `show`, `blame` and `verify --commit` then know them. None of their commands\n" +
			"is run. A ref that is junk, damaged or too large is named and skipped.",
		example: "autocode pull",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.PullOptions
			parsedFlag(flags, "remote", "pull from the remote `NAME` (default: the one that Git would fetch from)", nonBlank, storeIn(&options.Remote))
			parsedFlag(flags, "branch", "take only what was pushed from a branch `NAME`", nonBlank, storeIn(&options.Branch))
			given := declareImporting(flags, &options.ImportOptions)
			return func(ctx context.Context, a *app, _ []string) (err error) {
				if options.Workspace, err = findWorkspace(*given); err != nil {
					return err
				}
				return a.answerArrivals(engine.Pull(ctx, options, a.quietHost()))
			}
		},
	}
}
