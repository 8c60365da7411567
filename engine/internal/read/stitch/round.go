package stitch

import (
	"cmp"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/events"
)

// Round is a round of checks, apart from any history.
type Round struct {
	At       time.Time
	Setup    string
	Summary  events.Summary
	Unproven bool
}

// Checks lists the round's commands.
func (r Round) Checks() (commands []string) {
	for _, receipt := range r.Summary.Receipts {
		commands = append(commands, receipt.Command)
	}
	return commands
}

// rounds lists the events of the run's rounds that a session could have had. Somebody else's run has none.
func (r *run) rounds() (found []events.Event) {
	if !r.own || cmp.Or(history.CreatedOf(r.events).Workdir, ".") != "." {
		return nil
	}
	isSpecial := func(result events.Result) bool { return result.Kind != events.CheckCommand }
	for _, event := range r.events {
		if round, ok := event.Data.(*events.ChecksFinished); ok && len(round.Results) > 0 && !slices.ContainsFunc(round.Results, isSpecial) {
			found = append(found, event)
		}
	}
	return found
}

func (b *builder) summaryOf(round events.Event) (events.Summary, error) {
	return evidence.Summary(b.store, round.Data.(*events.ChecksFinished).Summary)
}

// roundAt reads one of a run's rounds. It drops the conditions that only make sense in that run: the order of
// the files' times builds on the round before, and the commit on which the run began may be another branch's.
func (b *builder) roundAt(from *run, event events.Event) (round Round, err error) {
	round = Round{At: event.At, Setup: history.CreatedAfter(from.events[:event.Seq]).Policy.Setup, Unproven: event.Data.(*events.ChecksFinished).Unproven}
	round.Summary, err = b.summaryOf(event)
	if round.Summary.Conditions.Times = nil; round.Summary.Conditions.Git != nil {
		round.Summary.Conditions.Git.Base, round.Summary.Conditions.Git.Ahead = events.Digest{}, 0
	}
	return round, err
}

func (b *builder) addRound(round Round) (err error) {
	summary := round.Summary
	if err := b.accept(round.At, &events.DecisionMade{Kind: events.DecisionCheck, Checks: round.Checks(), Setup: round.Setup}); err != nil {
		return err
	}
	if err := b.moveTo(round.At, summary.Source); err != nil {
		return err
	}
	summary.Scope = b.draft.Next().Scope
	finished := &events.ChecksFinished{
		Verdict: summary.Verdict, Source: summary.Source, SourceAfter: summary.SourceAfter, Results: summary.Results(), Unproven: round.Unproven, Unsettled: summary.Unsettled,
	}
	if finished.Summary, err = evidence.Save(b.store, summary); err != nil {
		return err
	}
	return b.accept(round.At, finished)
}

// roundsAfter returns the rounds that came after a dispatch in its own run, before any other dispatch.
func (b *builder) roundsAfter(d dispatch) (found []Round, err error) {
	rest := d.run.events[d.ended.Seq:]
	if next := slices.IndexFunc(rest, func(event events.Event) bool { return event.Data.Type() == events.TypeDispatchStarted }); next >= 0 {
		rest = rest[:next]
	}
	for _, event := range d.run.rounds() {
		if event.Seq > d.ended.Seq && event.Seq <= d.ended.Seq+len(rest) {
			round, err := b.roundAt(d.run, event)
			if err != nil {
				return nil, err
			}
			found = append(found, round)
		}
	}
	return found, nil
}
