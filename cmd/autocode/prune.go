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
		name: "prune", args: "[NAME...]", most: -1,
		summary: "Delete finished runs and sessions, and give their space back",
		details: "With no NAME or flag it deletes only the remains of crashes. Unless you name it, it\n" +
			"never deletes a run that is waiting or damaged, nor a session whose turn is open,\nnor a fork. On a terminal it asks first.",
		example: "autocode prune --keep 10 --older-than 30d --dry-run",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.PruneOptions
			flags.BoolVar(&options.All, "all", false, "delete all that is finished")
			parsedFlag(flags, "keep", "delete all that is finished, but spare the `N` newest finished runs", parseAtLeast(0), storeIn(&options.Keep))
			parsedFlag(flags, "older-than", "delete all that is finished, but spare the runs begun within this `DURATION`, such as 30d", parseAge, storeIn(&options.OlderThan))
			flags.BoolVar(&options.DryRun, "dry-run", false, "only list what would be deleted")
			flags.BoolVar(&options.Unfinished, "unfinished", false, "also delete task runs that are paused or have crashed")
			overLimit := flags.Bool("over-limit", false, "only delete the oldest sessions, until the rest fit in max-history")
			yes := flags.BoolP("yes", "y", false, "do not ask")
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				options.Names, options.All = args, options.All || options.Unfinished || flags.Changed("keep") || flags.Changed("older-than")
				if options.All && len(args) > 0 {
					return usagef("either name what to delete, or choose it with flags")
				}
				if !*yes && a.Person() != nil {
					options.Confirm = func(runs []engine.RunInfo) error {
						ui.PrintRuns(a.Person(), runs)
						a.Person().Printf("This deletes %s for good.\n", ui.Plural(len(runs), "run"))
						return a.goOn(ctx, "nothing was deleted")
					}
				}
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				var pruned []engine.RunInfo
				switch {
				case !*overLimit:
					pruned, err = engine.Prune(ctx, workspace, options, a.quietHost())
				case options.All || options.DryRun || len(args) > 0:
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
					if !options.All && len(args) == 0 && !*overLimit {
						out.Printf("That is all that crashes have left. To delete history, name runs or sessions, or add --keep N, --older-than 30d or --all.\n")
					}
				})
				return err
			}
		},
	}
}
