package stitch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/events"
)

// Turns joins turns of a session's worktree, which are oldest first. The history begins on the tree on which the first
// began, and ends on the session's last. The caller closes it.
func Turns(ctx context.Context, session *history.History, turns []catalog.Turn, host caller.Host) (*history.History, error) {
	b, err := newBuilder(session.Workspace, host)
	if err != nil {
		return nil, err
	}
	// The session may have gone on since it was opened.
	b.runs[session.Dir], b.store = &run{session.Events(), isolation.IsOwn(host, session)}, history.Layer(session.Store(), b.store)
	if err = b.join(ctx, turns); err == nil && b.draft.State().Source != session.FinalTree() {
		err = b.addEnd(session.Events())
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b.history(b.draft.Events, ""), nil
}

func (b *builder) join(ctx context.Context, turns []catalog.Turn) (err error) {
	var parts []dispatch
	for _, turn := range turns {
		more, err := b.dispatchesOf(turn)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		parts = append(parts, more...)
	}
	created := b.firstEvent(turns[0], turns[0].From)
	if baseline := history.CreatedOf(b.runs[turns[0].Dir].events).Git; baseline != nil {
		created.Git = &events.Baseline{ObjectFormat: baseline.ObjectFormat, Head: turns[0].Notes.Checkout.Head}
	}
	if created.Policy.Setup, created.Dependencies, err = b.environment(turns); err != nil {
		return err
	}
	err = b.begin(turns[0].At, created)
	for _, part := range parts {
		if err == nil {
			err = b.add(part)
		}
	}
	return err
}

// addEnd adds the edits that a session noted after its last turn, with the round for which it noted them.
func (b *builder) addEnd(session []events.Event) error {
	from := &run{session, true}
	rounds := from.rounds()
	if len(rounds) == 0 {
		return nil
	}
	round, err := b.roundAt(from, rounds[len(rounds)-1])
	if err != nil {
		return err
	}
	return b.addRound(round)
}

// A dispatch is a turn, or a part in which a turn went on, on its way into the new history.
type dispatch struct {
	turn catalog.Turn
	run  *run
	// started and ended are its two events in that run.
	started, ended events.Event
	events.Dispatch
	activity events.Activity
	notes    events.Notes
	steps    []events.Step
	// to is the tree at its end.
	to events.Digest
	// skipped counts the steps that were cut from its start. Cut says that any were, at either end, and edited that one was changed.
	skipped     int
	cut, edited bool
}

// dispatchesOf reads a turn. A task's dispatch that is still under way has no end yet, and is left out.
func (b *builder) dispatchesOf(turn catalog.Turn) (parts []dispatch, err error) {
	from, err := b.read(turn.Dir)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", turn.Name, err)
	}
	for n, event := range from.events[:len(from.events)-1] {
		started, ok := event.Data.(*events.DispatchStarted)
		if !ok || started.ID() != turn.Dispatch && !slices.Contains(turn.Continued, started.ID()) {
			continue
		}
		part := dispatch{turn: turn, run: from, started: event, ended: from.events[n+1], Dispatch: started.Dispatch}
		part.activity, _ = part.ended.Activity()
		part.notes, part.to = *cmp.Or(part.activity.Notes, &events.Notes{}), part.ended.SourceAfter(started.Source)
		if part.steps, err = evidence.Steps(b.store, part.activity.Steps); err != nil {
			return nil, fmt.Errorf("read %s: %w", turn.Position(), err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// add gives the history a dispatch's events.
func (b *builder) add(d dispatch) (err error) {
	prompt := d.turn.Prompt
	if d.notes.Continues {
		prompt = ""
	}
	if err := b.start(d.started.At, d.Route, prompt, d.Source); err != nil {
		return fmt.Errorf("join %s: %w", d.turn.Position(), err)
	}
	b.foreign = b.foreign || !d.run.own
	end := &events.DispatchFinished{Outcome: events.OutcomeFailed, Reason: "it was cut short", Source: d.to}
	if finished, ok := d.ended.Data.(*events.DispatchFinished); ok && finished.Outcome != events.OutcomeOK {
		end.Reason = finished.Reason
	} else if ok {
		if end.Outcome, end.Reason, end.Report = events.OutcomeOK, "", finished.Report; d.Stage != events.StageTurn {
			end.Report, err = events.Marshal(events.AnswerReport{Answer: d.turn.Answer})
		}
	}
	if err == nil {
		end.Activity, err = b.activityOf(d)
	}
	if err == nil {
		err = b.accept(d.ended.At, end)
	}
	if err != nil {
		return fmt.Errorf("join %s: %w", d.turn.Position(), err)
	}
	return nil
}

func (b *builder) activityOf(d dispatch) (activity events.Activity, err error) {
	activity = events.Activity{Usage: d.activity.Usage, Model: d.activity.Model, Transcript: d.activity.Transcript, Steps: d.activity.Steps, Notes: &d.notes}
	if d.notes.Position == "" {
		d.notes.Position = history.Position{Run: d.turn.Name, At: string(d.ID())}.String()
	}
	d.notes.Skipped += d.skipped
	if d.cut {
		activity.Transcript, d.steps, err = b.onlyCalls(d.activity.Transcript, d.steps)
	}
	if len(d.steps) == 0 {
		activity.Steps = events.Ref{}
	} else if err == nil && (d.cut || d.edited) {
		activity.Steps, err = evidence.Save(b.store, d.steps)
	}
	return activity, err
}

// onlyCalls returns a transcript with nothing but the calls of some steps, and those steps as they name its entries.
func (b *builder) onlyCalls(whole events.Ref, steps []events.Step) (events.Ref, []events.Step, error) {
	var lines bytes.Buffer
	renumbered, calls, kept := slices.Clone(steps), 0, 0
	err := history.Of(nil, b.store).Transcript(whole, func(entry events.Entry) error {
		if entry.Kind != events.EntryTool {
			return nil
		}
		calls++
		if !slices.ContainsFunc(steps, func(step events.Step) bool { return step.Call == calls }) {
			return nil
		}
		kept++
		for n, step := range steps {
			if step.Call == calls {
				renumbered[n].Call = kept
			}
		}
		return transcript.Write(&lines, entry)
	})
	if err != nil || kept == 0 {
		return events.Ref{}, renumbered, err
	}
	ref, err := b.store.Put(lines.Bytes())
	return ref, renumbered, err
}
