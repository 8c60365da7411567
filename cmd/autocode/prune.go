package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func pruneCommand() command {
	return command{
		name:    "prune",
		summary: "Delete finished runs",
		details: "With no flag it deletes them all. It never deletes a run that is running,\nwaiting, paused or damaged.",
		example: "autocode prune --keep 10 --older-than 30d --dry-run",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.PruneOptions
			parsedFlag(flags, "keep", "spare the `N` newest finished runs", parseAtLeast(0), storeIn(&options.Keep))
			parsedFlag(flags, "older-than", "spare the runs begun within this `DURATION`, such as 30d", parseAge, storeIn(&options.OlderThan))
			flags.BoolVar(&options.DryRun, "dry-run", false, "only list what would be deleted")
			given := workspaceFlag(flags)
			return func(_ context.Context, a *app, _ []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				pruned, err := engine.Prune(workspace, options)
				if err != nil && len(pruned) == 0 {
					return err
				}
				a.answer(struct {
					Pruned []engine.RunInfo `json:"pruned"`
					DryRun bool             `json:"dry_run"`
				}{neverNull(pruned), options.DryRun}, func(out *term.Stream) {
					verb := "Deleted"
					if options.DryRun {
						verb = "Would delete"
					}
					printRuns(out, pruned)
					out.Printf("%s %s.\n", verb, plural(len(pruned), "run"))
				})
				return err
			}
		},
	}
}
