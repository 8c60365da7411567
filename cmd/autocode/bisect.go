package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
)

func bisectCommand() command {
	return command{
		name: "bisect", args: "[SOURCE | RANGE] -- COMMAND...", least: 1, most: -1, newestByDefault: true,
		summary: "Find the step at which a command began to fail",
		details: "The command runs in a scratch workspace, after the set-up. It must fail on the\n" +
			"last tree. Exit status 125 skips a step. If it fails at a session's start too, bisect\n" +
			"goes back through the sessions before. A step is also tried with tests that came later.",
		example: "autocode bisect -- go test ./billing",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			supplies := declareSupplies(flags)
			verbose := flags.BoolP("verbose", "v", false, "show what the command prints")
			var good engine.Position
			parsedFlag(flags, "good", "start from `POSITION`, at which the command passes", nonBlank, func(text string) { good = engine.ParsePosition(text) })
			return func(ctx context.Context, a *app, args []string) error {
				if dash := flags.ArgsLenAtDash(); dash < 0 || dash > 1 || dash == flags.NArg() {
					return usagef("bisect needs a command, after --")
				}
				options := engine.BisectOptions{Command: args[1:], Good: good, Supplies: supplies.Supplies, Confirm: a.confirm(ctx, supplies.yes)}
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
	options.Described = func(step string, trial engine.Trial) {
		a.Status(nil)
		out.Printf("%s %s\n", out.Paint(styles[trial], term.Safe(trial + " ")[:4]), term.Fit(step, out.Width()-5))
	}
	found, joined, err := engine.BisectSessions(ctx, history, options, a.quietHost())
	if joined != nil {
		defer joined.Close()
		history, path = joined, ""
	}
	if err != nil {
		return err
	}
	steps := stepsOf{history, path, nameHere(ctx, path)}
	skipped := []placedJSON{}
	for _, point := range found.Skipped {
		skipped = append(skipped, a.placed(ctx, steps, point))
	}
	a.answer(struct {
		FirstBad placedJSON   `json:"first_bad"`
		LastGood placedJSON   `json:"last_good"`
		Skipped  []placedJSON `json:"skipped"`
		Runs     int          `json:"runs"`
		Tests    []string     `json:"later_tests,omitempty"`
	}{a.placed(ctx, steps, found.FirstBad), a.placed(ctx, steps, found.LastGood), skipped, found.Runs, found.Tests}, func(out *term.Stream) {
		err = steps.printCulprit(ctx, out, found, options.Supplies)
	})
	return err
}

// stepsOf names the points of a history that was bisected.
type stepsOf struct {
	history *engine.History
	// source is the SOURCE that was typed, and empty if the history was joined from several sessions.
	source string
	// name is the one by which the workspace knows it, if any.
	name string
}

// placedJSON is a point with the position that `log` gives it, if it has one.
type placedJSON struct {
	ui.PointJSON
	Position engine.Position `json:"position,omitzero"`
}

// at is a point as the commands that take a turn or a call read it.
func at(point engine.Point) string {
	if point.Dispatch != "" && point.Tool == 0 {
		return string(point.Dispatch)
	}
	return point.String()
}

func (s stepsOf) position(point engine.Point) engine.Position {
	if s.name != "" {
		return engine.Position{Run: s.name, At: at(point)}
	}
	return s.history.Original(point)
}

// placed numbers a point of joined sessions as its own session does, since no command opens the joined ones.
func (a *app) placed(ctx context.Context, steps stepsOf, point engine.Point) placedJSON {
	position := steps.position(point)
	if a.json && steps.source == "" && !position.IsZero() {
		if session, err := a.openSource(ctx, position.Run); err == nil {
			defer session.Close()
			if own, err := session.Locate(position.At); err == nil {
				point = own
			}
		}
	}
	return placedJSON{ui.PointToJSON(point), position}
}

func (s stepsOf) printCulprit(ctx context.Context, out *term.Stream, found engine.Bisection, supplies engine.Supplies) error {
	const heading = "First bad step:"
	history, culprit := s.history, found.FirstBad
	out.Printf("\n%s %s\n", out.Paint(term.Bold, heading), term.Fit(history.DescribeOriginal(culprit), out.Width()-len(heading)-1))
	for _, point := range found.Skipped {
		out.Printf("%s\n", term.Fit("Or this one, which was skipped: "+history.DescribeOriginal(point), out.Width()))
	}
	if len(found.Tests) > 0 {
		out.Printf("%s\n", term.Fit("It was found with tests that came later: "+strings.Join(found.Tests, ", "), out.Width()))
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
	return s.printWayBack(ctx, out, culprit, supplies)
}

// printWayBack gives the commands that get past the bad step, and the prompt that led to it.
func (s stepsOf) printWayBack(ctx context.Context, out *term.Stream, culprit engine.Point, supplies engine.Supplies) error {
	history, position := s.history, s.position(culprit)
	view, err := history.View()
	if err != nil {
		return err
	}
	fork := engine.Position{Run: s.source, At: at(culprit)}
	if s.source == "" {
		fork = position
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
				ui.CommandLine(append([]string{"fork", fork.Run, "--before", fork.At}, supplyArguments(supplies)...)...))
		}
	}
	// A turn that came from elsewhere names a session that is not here.
	if !position.IsZero() && !culprit.Git && (position.Run == s.name || nameHere(ctx, position.Run) != "") {
		out.Printf("\nTo take it back, and keep all later work:\n  %s\n", ui.CommandLine("undo", position.String()))
	}
	return nil
}
