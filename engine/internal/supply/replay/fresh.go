package replay

import (
	"context"
	"errors"
	"slices"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

func (s *Supplier) round() checks.Round {
	round := s.run.Round(s.run.Runner().Env(), s.run.Runner().Start)
	round.Preparing = func(command string) {
		s.prepared = append(s.prepared, command)
		caller.Tell(s.run.Host.Observer.Preparing, command)
	}
	return round
}

// isProofAfter reports whether the round that follows an event is the run's last. A fork's last is still to come.
func (s *Supplier) isProofAfter(seq int) bool {
	return s.followed.Fork == nil && checks.IsLastRound(s.followed.Events, seq)
}

// runsRoundAfter reports whether the round that follows an event runs afresh. Otherwise it is taken as recorded.
func (s *Supplier) runsRoundAfter(seq int) bool {
	return !s.simulates() && !s.runsNone && (!s.run.Facts.FinalChecks || s.isProofAfter(seq))
}

func (s *Supplier) simulates() bool {
	return s.run.State().Created.Origin.Kind == events.OriginRecorded
}

// checkAfresh runs a recorded round again. The new event holds only the fresh receipts.
func (s *Supplier) checkAfresh(ctx context.Context, scope events.Scope, recorded *events.ChecksFinished) (events.Data, error) {
	var (
		summary events.Summary
		putBack []source.Change
	)
	err := s.runCommands(ctx, func() (err error) {
		summary, putBack, err = s.fresh.Run(ctx, s.round(), scope, recorded)
		return err
	})
	if s.summary = summary; err != nil {
		return nil, s.explainSetup(summary, err)
	}
	for n, receipt := range summary.Receipts {
		if !receipt.Reproduces(recorded.Results[n]) {
			return s.refuseCheck(ctx, summary, recorded.Results[n], receipt)
		}
	}
	if err := s.holds(recorded.SourceAfter); err != nil {
		return nil, err
	}
	if len(putBack) > 0 {
		s.run.Host.Observer.Warn("the checks left other files than when they were recorded; put back as recorded: %s", history.SomePaths(putBack))
	}
	unproven := false
	if !s.run.State().Rules.SecondPass {
		if unproven, err = s.unexamined(putBack, summary); err != nil {
			return nil, err
		}
	}
	return s.run.RoundFinished(summary, unproven)
}

// runCommands calls a function that lets the recording's code loose in the workspace. If that fails, the workspace
// goes back to the last event, from where the replay can be resumed. After a success the caller owes a [Supplier.holds].
func (s *Supplier) runCommands(ctx context.Context, run func() error) error {
	if err := s.write(ctx, s.run.State().Source); err != nil {
		return err
	}
	if err := rundir.SetChecking(s.run.Dir, true); err != nil {
		return err
	}
	err := run()
	if err == nil {
		return nil
	}
	if _, undoErr := s.replica.Reset(context.WithoutCancel(ctx), s.run.State().Source); undoErr != nil {
		return errors.Join(err, undoErr)
	}
	return errors.Join(err, s.holds(s.written))
}

// prepareFork runs the set-up, so that a fork's agent finds the dependencies. One that fails may be what the agent is to mend.
// The workspace counts as being checked until the fork is live, so a resume before that undoes the set-up and runs it again.
func (s *Supplier) prepareFork(ctx context.Context) error {
	return s.runCommands(ctx, func() error {
		round := s.round()
		if !s.fresh.OwnSetup {
			created := *round.State.Created
			created.Policy.Setup = history.SetupAt(s.followed.Events, min(round.State.Seq, s.followed.Fork.Shared))
			round.State.Created = &created
		}
		round, _, err := s.fresh.Prepare(ctx, round)
		if err != nil {
			return err
		}
		if err = round.Setup(ctx); errors.Is(err, checks.ErrSetup) {
			s.run.Host.Observer.Warn("the agent starts without its set-up: %v", err)
			err = nil
		}
		return errors.Join(err, process.Reap(round.Tag))
	})
}

// unexamined serves rules without a second pass. It reports whether putting back made a tree that the fresh
// checks cannot vouch for: it brought bytes that none of them saw, or took away a file that was there before the round.
func (s *Supplier) unexamined(putBack []source.Change, summary events.Summary) (bool, error) {
	// The tree before the round is not among these, since the set-up may have changed it before any check looked.
	var seen []events.Digest
	for _, receipt := range summary.Receipts {
		if receipt.Kind == events.CheckCommand && !slices.Contains(seen, receipt.Source) {
			seen = append(seen, receipt.Source)
		}
	}
	for _, change := range putBack {
		witnesses := seen
		if !change.New.IsFile() {
			witnesses = []events.Digest{summary.Source}
		}
		vouched := false
		for _, tree := range witnesses {
			had, err := source.Lookup(s.run.Pack(), tree, change.Path)
			if err != nil {
				return false, err
			}
			vouched = vouched || had.Kind == change.New.Kind && had.Ref == change.New.Ref || !had.IsFile() && !change.New.IsFile()
		}
		if !vouched {
			return true, nil
		}
	}
	return false, nil
}
