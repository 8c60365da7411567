package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// Turn is a dispatch as a person remembers it: what was asked, what the agent did, and what it answered.
type Turn struct {
	Dispatch     events.DispatchID
	Agent, Model string
	At           time.Time
	// Prompt is what the person last asked for, and Answer the agent's answer or summary.
	Prompt, Answer string
	// Trouble says why the turn did not end well, or that it is still under way.
	Trouble string
	Usage   events.Usage
	Notes   events.Notes
	// From and To are the trees at its two ends. If Notes.Hooked, only the calls' changes between them are the agent's.
	From, To events.Digest
	// Paths are the files that the agent changed, in order.
	Paths []string
	Calls []Call
}

// Call is one of a turn's tool steps.
type Call struct {
	// At is its position, such as turn#3.7.
	At       string
	Label    string
	Exact    bool
	From, To events.Digest
	Paths    []string
	// Time is when it ended, or zero if that is not known.
	Time time.Time
}

// Turns describes the dispatches, oldest first, but for the first skip of them.
func (h *History) Turns(ctx context.Context, skip int) (turns []Turn, err error) {
	prompt := h.Created().Brief
	for _, event := range h.events {
		switch data := event.Data.(type) {
		case *events.DecisionMade:
			if data.Kind == events.DecisionFollowUp || data.Kind == events.DecisionInstruction {
				prompt = data.Text
			}
		case *events.DispatchStarted:
			if skip--; skip >= 0 {
				continue
			}
			turn := Turn{Dispatch: data.ID(), Agent: data.Route.Provider, Model: data.Route.Model, At: event.At, Prompt: prompt, From: data.Source}
			if err := h.completeTurn(ctx, &turn, event.Seq); err != nil {
				return nil, err
			}
			turns = append(turns, turn)
		}
	}
	return turns, nil
}

// completeTurn adds what follows the event that started a dispatch.
func (h *History) completeTurn(ctx context.Context, turn *Turn, started int) (err error) {
	steps := h.pending
	turn.To, turn.Trouble = turn.From, turnlog.ReasonOpen
	if started < len(h.events) {
		end := h.events[started]
		activity, _ := end.Activity()
		if steps, err = evidence.Steps(h.store, activity.Steps); err != nil {
			return err
		}
		turn.To, turn.Usage, turn.Model = end.SourceAfter(turn.From), activity.Usage, cmp.Or(activity.Model, turn.Model)
		turn.Notes, turn.Trouble = *cmp.Or(activity.Notes, &events.Notes{}), "it was cut short"
		if finished, ok := end.Data.(*events.DispatchFinished); ok {
			turn.Trouble, turn.Answer = finished.Reason, answerOf(turn.Dispatch.Stage(), finished)
		}
		if turn.Agent == events.ProviderTerminal {
			if err := h.addConversation(turn, activity.Transcript); err != nil {
				return err
			}
		}
	} else if len(steps) > 0 {
		turn.To = steps[len(steps)-1].Source
	}
	tree := turn.From
	for n, step := range steps {
		call := Call{At: Point{Dispatch: turn.Dispatch, Tool: n + 1}.String(), Label: step.Label, Exact: step.Exact, From: cmp.Or(step.Before, tree), To: step.Source, Time: step.At}
		if call.Paths, err = h.changedPaths(call.From, call.To, turn.Notes); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		tree, turn.Calls, turn.Paths = step.Source, append(turn.Calls, call), append(turn.Paths, call.Paths...)
	}
	if !turn.Notes.Hooked {
		turn.Paths, err = h.changedPaths(turn.From, turn.To, turn.Notes)
	}
	slices.Sort(turn.Paths)
	turn.Paths = slices.Compact(turn.Paths)
	return err
}

// addConversation gives the user's own command the first prompt and the last message that hooks reported under it.
func (h *History) addConversation(turn *Turn, ref events.Ref) error {
	return h.Transcript(ref, func(entry events.Entry) error {
		switch entry.Kind {
		case events.EntryPrompt:
			turn.Prompt = cmp.Or(turn.Prompt, entry.Text)
		case events.EntryMessage:
			turn.Answer = entry.Text
		}
		return nil
	})
}

// changedPaths does not take a file for deleted that only could not be captured.
func (h *History) changedPaths(from, to events.Digest, notes events.Notes) (paths []string, err error) {
	if from == to {
		return nil, nil
	}
	changes, err := h.Changes(Point{Source: from}, Point{Source: to})
	for _, change := range changes {
		if change.New.IsFile() || !notes.LeavesOut(change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}

func answerOf(stage events.Stage, end *events.DispatchFinished) string {
	switch report, _ := events.DecodeReport(stage, end.Report); report := report.(type) {
	case *events.AnswerReport:
		return report.Answer
	case *events.BuildReport:
		return report.Summary
	case *events.ChangeReviewReport:
		return report.Summary
	case *events.DiagnosisReport:
		return report.Diagnosis
	case *events.PlanReport:
		if report.Plan != nil {
			return report.Plan.Summary
		}
	}
	return ""
}
