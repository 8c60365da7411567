package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
)

func bisectCommand() command {
	return command{
		name: "bisect", args: "[SOURCE] -- COMMAND...", least: 1, most: -1, newestByDefault: true,
		summary: "Find the step at which a command began to fail",
		details: "The command runs in a scratch workspace, after the set-up. It must pass on the\n" +
			"first tree and fail on the last. Exit status 125 skips a step.",
		example: "autocode bisect -- go test ./billing",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			supplies := declareSupplies(flags)
			verbose := flags.BoolP("verbose", "v", false, "show what the command prints")
			return func(ctx context.Context, a *app, args []string) error {
				if dash := flags.ArgsLenAtDash(); dash < 0 || dash > 1 || dash == flags.NArg() {
					return usagef("bisect needs a command, after --")
				}
				options := engine.BisectOptions{Command: args[1:], Supplies: supplies.Supplies, Confirm: a.confirm(ctx, supplies.yes)}
				if *verbose {
					output := a.Err.Lines("    ", nil)
					defer output.Close()
					options.Output = output
				}
				return a.withHistory(ctx, args[0], func(history *engine.History) error { return a.bisect(ctx, args[0], history, options) })
			}
		},
	}
}

func (a *app) bisect(ctx context.Context, path string, history *engine.History, options engine.BisectOptions) error {
	out := a.progressOut()
	styles := map[engine.Trial]term.Style{engine.TrialGood: term.Green, engine.TrialBad: term.Red, engine.TrialSkip: term.Yellow}
	options.Tried = func(point engine.Point, trial engine.Trial) {
		a.Status(nil)
		out.Printf("%s %s\n", out.Paint(styles[trial], term.Safe(trial + " ")[:4]), term.Fit(history.Describe(point), out.Width()-5))
	}
	found, err := engine.Bisect(ctx, history, options, a.quietHost())
	if err != nil {
		return err
	}
	skipped := []ui.PointJSON{}
	for _, point := range found.Skipped {
		skipped = append(skipped, ui.PointToJSON(point))
	}
	a.answer(struct {
		FirstBad ui.PointJSON   `json:"first_bad"`
		LastGood ui.PointJSON   `json:"last_good"`
		Skipped  []ui.PointJSON `json:"skipped"`
		Runs     int            `json:"runs"`
	}{ui.PointToJSON(found.FirstBad), ui.PointToJSON(found.LastGood), skipped, found.Runs}, func(out *term.Stream) {
		err = printCulprit(ctx, out, path, history, found, options.Supplies)
	})
	return err
}

func printCulprit(ctx context.Context, out *term.Stream, path string, history *engine.History, found engine.Bisection, supplies engine.Supplies) error {
	const heading = "First bad step:"
	culprit := found.FirstBad
	out.Printf("\n%s %s\n", out.Paint(term.Bold, heading), term.Fit(history.Describe(culprit), out.Width()-len(heading)-1))
	for _, point := range found.Skipped {
		out.Printf("%s\n", term.Fit("Or this one, which was skipped: "+history.Describe(point), out.Width()))
	}
	parts, err := history.Parts(culprit)
	if err != nil {
		return err
	}
	if parts.Call != nil {
		if err := ui.PrintEntry(out, *parts.Call); err != nil {
			return err
		}
	}
	if err := (ui.Diff{History: history, From: found.LastGood, To: culprit}).Print(ctx, out); err != nil {
		return err
	}
	return printWayBack(ctx, out, path, history, culprit, supplies)
}

// printWayBack gives the commands that get past the bad step, and the prompt that led to it.
func printWayBack(ctx context.Context, out *term.Stream, path string, history *engine.History, culprit engine.Point, supplies engine.Supplies) error {
	view, err := history.View()
	if err != nil {
		return err
	}
	at := culprit.String()
	if culprit.Dispatch != "" && culprit.Tool == 0 {
		at = string(culprit.Dispatch)
	}
	if culprit.Dispatch != "" && !culprit.Outside {
		turns, err := history.Turns(ctx)
		if err != nil {
			return err
		}
		for _, turn := range turns {
			if turn.Position.At == string(culprit.Dispatch) && turn.Prompt != "" {
				out.Printf("\nThe prompt that led to it:\n%s\n", term.Block("  ", fmt.Sprintf("%.1000s", turn.Prompt)))
			}
		}
		if view.ReplaySource.Reason != refusal.Unsupported || view.Refusal != nil {
			out.Printf("\nTo try again from just before it (add --message, or --provider for another agent):\n  %s\n",
				ui.CommandLine(append([]string{"fork", path, "--before", at}, supplyArguments(supplies)...)...))
		}
	}
	if name := nameHere(ctx, path); name != "" && !culprit.Git {
		out.Printf("\nTo take it back, and keep all later work:\n  %s\n", ui.CommandLine("undo", engine.Position{Run: name, At: at}.String()))
	}
	return nil
}
