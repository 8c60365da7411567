package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// Turn is a dispatch as a person remembers it: what was asked, what the agent did, and what it answered.
type Turn struct {
	Dispatch     events.DispatchID
	Agent, Model string
	At           time.Time
	// Order places its start, and Continued holds the dispatches in which it went on, once [JoinTurns] has added them.
	Order     events.Order
	Continued []events.DispatchID `json:",omitempty"`
	// Prompt is what the person last asked for, and Answer the agent's answer or summary.
	Prompt, Answer string
	// Trouble says why the turn did not end well, or that it is still under way.
	Trouble string
	Open    bool
	Usage   events.Usage
	Notes   events.Notes
	// From and To are the trees at its two ends. If Notes.Hooked, only the calls' changes between them are the agent's.
	From, To events.Digest
	// Paths are the files that the agent changed, in order.
	Paths text.Paths
	Calls []Call
	// Rest is what changed after the last step, where that is the agent's because no hooks told otherwise.
	Rest Call `json:",omitzero"`
}

// Call is one of a turn's tool steps.
type Call struct {
	// At is its position, such as turn#3.7.
	At string
	// Original is the position that it had in its own session, if the history is made of several.
	Original Position `json:",omitzero"`
	Label    string
	Exact    bool
	// Its own changes lead from the tree From to To. Sure is the tree with only those that are not doubtful, if the step has one.
	From, To events.Digest
	Sure     events.Digest `json:",omitzero"`
	// Paths are the files that it changed itself, Doubtful some of those, and Git the files that Git changed meanwhile.
	Paths    text.Paths `json:",omitempty"`
	Doubtful text.Paths `json:",omitempty"`
	Git      text.Paths `json:",omitempty"`
	// Local is what it did that no tree shows.
	Local []turnlog.Local `json:",omitempty"`
	// Checkout is where Git stood when it ended, if that is known.
	Checkout events.Checkout `json:",omitzero"`
	// Time is when it ended, or zero if that is not known. Order places that moment.
	Time  time.Time
	Order events.Order
}

// Work returns the turn's calls, and its rest if that changed anything.
func (t Turn) Work() []Call {
	if len(t.Rest.Paths) == 0 {
		return t.Calls
	}
	return append(slices.Clip(t.Calls), t.Rest)
}

// Checkout is where Git stood at the turn's last change, or else at its end.
func (t Turn) Checkout() events.Checkout {
	for _, call := range slices.Backward(t.Work()) {
		if len(call.Paths) > 0 {
			return call.Checkout
		}
	}
	return t.LastCheckout()
}

// LastCheckout is where Git stood after the turn's last call.
func (t Turn) LastCheckout() events.Checkout {
	if len(t.Calls) == 0 {
		return t.Notes.Checkout
	}
	return t.Calls[len(t.Calls)-1].Checkout
}

// JoinTurns adds each dispatch that only continues the one before to that turn.
func JoinTurns(dispatches []Turn) (turns []Turn) {
	for _, next := range dispatches {
		if !next.Notes.Continues || len(turns) == 0 {
			turns = append(turns, next)
			continue
		}
		turn := &turns[len(turns)-1]
		// A call that ran `autocode check` is in both.
		if last := len(turn.Calls) - 1; last >= 0 && len(next.Calls) > 0 && turn.Trouble != "" && turn.Calls[last].Label == next.Calls[0].Label &&
			len(turn.Calls[last].Paths)+len(turn.Calls[last].Git)+len(turn.Calls[last].Local) == 0 {
			turn.Calls = turn.Calls[:last]
		}
		turn.Continued, turn.Calls = append(slices.Clip(turn.Continued), next.Dispatch), slices.Concat(turn.Calls, next.Calls)
		turn.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(turn.Paths, next.Paths))))
		turn.Model, turn.Answer, turn.Usage = cmp.Or(next.Model, turn.Model), cmp.Or(next.Answer, turn.Answer), turn.Usage.Add(next.Usage)
		turn.To, turn.Trouble, turn.Open = next.To, next.Trouble, next.Open
		turn.Notes.Commits = slices.Concat(turn.Notes.Commits, next.Notes.Commits)
		for _, path := range next.Notes.NotCaptured {
			turn.Notes.NotCaptured = turnlog.AddNotCaptured(slices.Clip(turn.Notes.NotCaptured), path)
		}
	}
	return turns
}

// Turns describes the dispatches, oldest first, but for the first skip of them.
func (h *History) Turns(ctx context.Context, skip int) (turns []Turn, err error) {
	prompt, earlier := h.Created().Brief, ""
	for _, event := range h.events {
		switch data := event.Data.(type) {
		case *events.DecisionMade:
			if data.Kind == events.DecisionFollowUp || data.Kind == events.DecisionInstruction {
				prompt, earlier = data.Text, cmp.Or(prompt, earlier)
			}
		case *events.DispatchStarted:
			if skip--; skip >= 0 {
				continue
			}
			turn := Turn{Dispatch: data.ID(), Agent: data.Route.Provider, Model: data.Route.Model, At: event.At, Prompt: prompt, From: data.Source}
			if err := h.completeTurn(ctx, &turn, event.Seq); err != nil {
				return nil, err
			}
			if turn.Notes.Continues {
				turn.Prompt = earlier
			}
			turns = append(turns, turn)
		}
	}
	return turns, nil
}

// completeTurn adds what follows the event that started a dispatch.
func (h *History) completeTurn(ctx context.Context, turn *Turn, started int) (err error) {
	steps, transcript, crashed := h.pending, events.Ref{}, false
	turn.To, turn.Trouble, turn.Notes = turn.From, turnlog.ReasonOpen, *cmp.Or(h.pendingNotes, &events.Notes{})
	turn.Open = started == len(h.events) || h.open && started+1 == len(h.events)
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
		} else {
			crashed = true
		}
		if transcript = activity.Transcript; turn.Agent == events.ProviderTerminal {
			if err := h.addConversation(turn, activity.Transcript); err != nil {
				return err
			}
		}
	} else if len(steps) > 0 {
		turn.To = steps[len(steps)-1].Source
	}
	turn.Order = cmp.Or(turn.Notes.Order, events.OrderAt(turn.At))
	if err := h.addCalls(ctx, turn, steps); err != nil {
		return err
	}
	if crashed { // Its last tree was captured only when the run was resumed.
		turn.Rest.Doubtful, turn.Rest.Exact = turn.Rest.Paths, false
	}
	if !h.Created().Version().Features().Authors && turn.Notes.Operation.Kind == "" {
		if err := h.judgeAgain(turn, steps, transcript); err != nil {
			return err
		}
	}
	for _, call := range turn.Work() {
		turn.Paths = append(turn.Paths, call.Paths...)
	}
	if !turn.Notes.Hooked && turn.Dispatch.Stage().Writable() && !slices.ContainsFunc(turn.Calls, func(call Call) bool { return len(call.Git) > 0 }) {
		turn.Paths, err = h.changedPaths(turn.From, turn.To, turn.Notes)
	}
	slices.Sort(turn.Paths)
	turn.Paths = slices.Compact(turn.Paths)
	return err
}

func (h *History) addCalls(ctx context.Context, turn *Turn, steps []events.Step) (err error) {
	local, logged := h.local[turn.Dispatch]
	if !logged && h.run != nil {
		local = turnlog.LoadLocal(h.Dir, turn.Dispatch)
	}
	last := Call{To: turn.From, Checkout: turn.Notes.Checkout, Order: turn.Order}
	for n, step := range steps {
		before := cmp.Or(step.Before, last.To)
		call := Call{
			At: Point{Dispatch: turn.Dispatch, Tool: n + 1}.String(), Label: step.Label, Exact: step.Exact,
			From: cmp.Or(step.Git, before), Sure: step.Sure, To: step.Source,
			Checkout: *cmp.Or(step.Checkout, &last.Checkout), Time: step.At, Order: cmp.Or(step.Order, max(events.OrderAt(step.At), last.Order)),
		}
		call.Original = originalOf(turn.Notes, Point{Tool: n + 1})
		var errs [3]error
		call.Paths, errs[0] = h.changedPaths(call.From, call.To, turn.Notes)
		call.Git, errs[1] = h.changedPaths(before, call.From, turn.Notes)
		call.Doubtful, errs[2] = h.changedPaths(cmp.Or(call.Sure, call.To), call.To, turn.Notes)
		if err := errors.Join(errors.Join(errs[:]...), ctx.Err()); err != nil {
			return err
		}
		for _, each := range local {
			if each.Step == n+1 {
				call.Local = append(call.Local, each)
			}
		}
		last, turn.Calls = call, append(turn.Calls, call)
	}
	if !turn.Notes.Hooked {
		turn.Rest = Call{At: string(turn.Dispatch), Exact: true, From: last.To, To: turn.To, Checkout: last.Checkout, Time: last.Time, Order: last.Order}
		turn.Rest.Paths, err = h.changedPaths(last.To, turn.To, turn.Notes)
	}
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
