package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func pruneCommand() command {
	return command{
		name:    "prune",
		summary: "Delete finished runs and sessions, and give their space back",
		details: "With no flag it deletes them all. It never deletes a run that is running, waiting\nor damaged, nor a session whose turn is open, nor a fork.",
		example: "autocode prune --keep 10 --older-than 30d --dry-run",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.PruneOptions
			parsedFlag(flags, "keep", "spare the `N` newest finished runs", parseAtLeast(0), storeIn(&options.Keep))
			parsedFlag(flags, "older-than", "spare the runs begun within this `DURATION`, such as 30d", parseAge, storeIn(&options.OlderThan))
			flags.BoolVar(&options.DryRun, "dry-run", false, "only list what would be deleted")
			flags.BoolVar(&options.Unfinished, "unfinished", false, "also delete task runs that are paused or have crashed")
			overLimit := flags.Bool("over-limit", false, "only delete the oldest sessions, until the rest fit in max-history")
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, _ []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				var pruned []engine.RunInfo
				switch {
				case !*overLimit:
					pruned, err = engine.Prune(ctx, workspace, options, a.quietHost())
				case options != engine.PruneOptions{}:
					return usagef("--over-limit chooses the sessions itself, and takes no other choice")
				default:
					pruned, err = engine.Trim(ctx, workspace, a.quietHost())
				}
				if err != nil && len(pruned) == 0 {
					return err
				}
				a.answer(struct {
					Pruned []engine.RunInfo `json:"pruned"`
					DryRun bool             `json:"dry_run"`
				}{ui.NeverNull(pruned), options.DryRun}, func(out *term.Stream) {
					verb := "Deleted"
					if options.DryRun {
						verb = "Would delete"
					}
					ui.PrintRuns(out, pruned)
					out.Printf("%s %s.\n", verb, ui.Plural(len(pruned), "run"))
				})
				return err
			}
		},
	}
}
