package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func journalLogCommand() command {
	return command{
		name: "journal log", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary: "Show the timeline: events and tool steps",
		details: "A tool step has = if it is exact, and ~ if it is approximate: it raced the agent.\n" +
			"With --json it prints the event lines as they are stored, and with --steps as well\na line of the type tool.step for each tool step.",
		example:   "autocode journal log ./recording --stage build --path '*.go'",
		onlyReads: true, paged: true,
		declare: func(flags *pflag.FlagSet) action {
			var filter logFilter
			parsedFlag(flags, "stage", "only dispatches of the stage `NAME`", engine.ParseStage, appendTo(&filter.stages))
			parsedFlag(flags, "type", "only events of this `TYPE`, such as checks.finished", parseType, appendTo(&filter.types))
			parsedFlag(flags, "path", "only steps that change a file matching `GLOB`", nonBlank, appendTo(&filter.globs))
			flags.BoolVar(&filter.steps, "steps", false, "list the tool steps between the events (default: on, but off with --json)")
			follow := flags.BoolP("follow", "f", false, "keep printing until the run ends, waits or pauses")
			return func(ctx context.Context, a *app, args []string) error {
				filter.steps = filter.steps || !a.json && !flags.Changed("steps")
				for shown, running := (engine.Point{}), true; ; {
					err := a.withHistory(ctx, args[0], func(history *engine.History) (err error) {
						if shown, err = a.printLog(ctx, history, filter, shown, *follow); err != nil {
							return err
						}
						running, err = a.stillRunning(history, *follow)
						return err
					})
					if err != nil || !running || a.Out.Failure() != nil {
						return err
					}
					select {
					case <-ctx.Done():
						return nil
					case <-time.After(300 * time.Millisecond):
					}
				}
			}
		},
	}
}

// stillRunning reports whether --follow has more to wait for.
func (a *app) stillRunning(history *engine.History, follow bool) (bool, error) {
	if !follow || !history.IsRun() {
		return false, nil
	}
	view, err := history.View()
	if view.Status == engine.StatusRunning && view.Needs.Unattended {
		a.warn("nothing is advancing this run; `autocode resume` continues it")
		return false, err
	}
	return view.Status == engine.StatusRunning, err
}

func parseType(name string) (events.Type, error) {
	return events.Type(name), events.Type(name).Validate()
}

// A logFilter passes a point that meets each of its lists which is not empty.
type logFilter struct {
	stages []events.Stage
	types  []events.Type
	globs  []string
	// steps lets tool steps pass at all.
	steps bool
}

func (f logFilter) passes(ctx context.Context, history *engine.History, point engine.Point) (bool, error) {
	kind := history.Events()[point.Seq-1].Data.Type()
	switch {
	case point.Tool > 0 && !f.steps,
		len(f.types) > 0 && (point.Tool > 0 || !slices.Contains(f.types, kind)),
		len(f.stages) > 0 && !slices.Contains(f.stages, point.Dispatch.Stage()):
		return false, nil
	case len(f.globs) == 0:
		return true, nil
	}
	err := ui.Diff{History: history, From: history.Since(point), To: point, Globs: f.globs}.Each(ctx, func(engine.Change) error { return errFound })
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}

// errFound ends a search at its first match.
var errFound = errors.New("found")

// stepJSON is a tool step's line in the log. Its type is no event's, which tells the two kinds of line apart.
type stepJSON struct {
	Type string `json:"type"`
	// Position is what other commands take as AT.
	Position string `json:"position"`
	ui.PointJSON
}

// printLog prints the points after the last that was shown, and returns the new last one.
func (a *app) printLog(ctx context.Context, history *engine.History, filter logFilter, shown engine.Point, follow bool) (engine.Point, error) {
	timeline, err := history.Timeline()
	if err != nil {
		return shown, err
	}
	if follow { // The end that a session's open turn is given for now would hide all that is still to come.
		timeline = slices.DeleteFunc(slices.Clone(timeline), func(point engine.Point) bool { return point.Seq > history.Journalled() })
	}
	all := history.Events()
	for _, point := range timeline {
		if point.Seq < shown.Seq || point.Seq == shown.Seq && point.Tool <= shown.Tool {
			continue
		}
		passes, err := filter.passes(ctx, history, point)
		switch event := all[point.Seq-1]; {
		case err != nil:
			return shown, err
		case a.Out.Failure() != nil:
			return shown, a.Out.Failure()
		case !passes:
		case a.json && point.Tool > 0:
			ui.WriteJSON(a.Out, stepJSON{"tool.step", point.String(), ui.PointToJSON(point)})
		case a.json:
			fmt.Fprintf(a.Out, "%s\n", event.Line)
		case point.Tool > 0:
			name := fmt.Sprintf("%15s%-14s %s ", "", point, map[bool]string{true: "=", false: "~"}[point.Exact])
			a.Out.Printf("%s%s\n", a.Out.Paint(term.Dim, term.Escape(name)), term.Fit(point.Label, a.Out.Width()-len(name)))
		case all[0].Data.(*events.RunCreated).Workflow == events.WorkflowSession:
			ui.PrintSessionEvent(a.Out, history, point, clock(event.At.Sub(all[0].At)))
		default:
			ui.PrintEvent(a.Out, event, clock(event.At.Sub(all[0].At)))
		}
	}
	return timeline[len(timeline)-1], nil
}

// clock is the time since a run began, in seven columns for the first four days.
func clock(elapsed time.Duration) string {
	seconds := int(max(0, elapsed).Seconds())
	if seconds >= 3600 {
		return fmt.Sprintf(" %2dh%02dm", seconds/3600, seconds/60%60)
	}
	return fmt.Sprintf(" %3d:%02d", seconds/60, seconds%60)
}
