package checks

import (
	"context"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Fresh runs a history's rounds again in a replica, each under the conditions that were noted for it.
// A round's place in the history is its State.Seq.
type Fresh struct {
	Replica  *replica.Replica
	Recorded []events.Event
	// OwnSetup says that the user named the set-up. Nothing inferred runs then, even if that is empty.
	OwnSetup bool
	// Spare lists paths that are no source, and stay all the same.
	Spare []string
	// Quick lets a set-up that runs again build on the dependencies that it installed before. No proof does that.
	Quick bool

	times timeLog
	// installed holds the installs whose folders are in the replica, and whether each made nothing else.
	installed map[installKey]bool
}

// Prepare gives a round a clean start: the tree, the files that are copied in, and no others but
// installed dependencies that are still good. Rules without clean rounds leave the replica as it is.
func (f *Fresh) Prepare(ctx context.Context, r Round) (Round, events.Conditions, error) {
	if !r.State.Rules.CleanRounds {
		return r, events.Conditions{}, nil
	}
	noted, err := ConditionsAt(r.Store, f.Recorded, r.State.Seq, r.State.Source)
	if err != nil {
		return r, noted, err
	}
	if r, err = f.clean(r, r.State.Source, noted.Dependencies); err != nil {
		return r, noted, err
	}
	var times map[string]time.Time
	if len(noted.Times) > 0 {
		// A cache outside the workspace outlives a clean start. The wait that gets past it is spent on the proof alone.
		if IsLastRound(f.Recorded, r.State.Seq) {
			r.Tree.AwaitDates()
		}
		if err := f.times.follow(r.Store, f.Recorded[:r.State.Seq+1]); err != nil {
			return r, noted, err
		}
		if times, err = r.Tree.SetTimeOrder(ctx, f.times.groups()); err != nil {
			return r, noted, err
		}
	}
	if err := f.Replica.CopyIn(r.CopyIn); err != nil {
		return r, noted, err
	}
	return r, noted, f.Replica.ShowGit(ctx, r.State.Created, noted.Git, times)
}

// Run is [Round.Run] in the replica. Recorded, unless it is nil, is the round to reproduce. The replica is then left
// with that round's last tree, and a second pass is on exactly that tree. Run also returns what it had to put back.
func (f *Fresh) Run(ctx context.Context, r Round, scope events.Scope, recorded *events.ChecksFinished) (summary events.Summary, putBack []source.Change, err error) {
	summary = events.Summary{Scope: scope, Source: r.State.Source}
	// What a check left among the dependencies must have no part in the proof.
	proof := recorded != nil && IsLastRound(f.Recorded, r.State.Seq)
	if proof {
		f.ForgetInstalls()
	}
	if r, summary.Conditions, err = f.Prepare(ctx, r); err != nil {
		return summary, nil, err
	}
	last, err := r.pass(ctx, r.State.Source, "")
	if err != nil {
		return summary, nil, err
	}
	summary.Receipts = last.receipts
	tree := last.left
	if recorded != nil && recorded.Verdict == events.Pass {
		if putBack, err = f.reset(ctx, tree, recorded.SourceAfter); err != nil {
			return summary, nil, err
		}
		tree = recorded.SourceAfter
	}
	unseen := r.State.Rules.SecondPass && slices.ContainsFunc(putBack, func(change source.Change) bool {
		// To take away what only this machine's set-up made changes nothing of the tree that was checked.
		before, err := source.Lookup(r.Store, r.State.Source, change.Path)
		return change.New.IsFile() || before.IsFile() || err != nil
	})
	if r.completes(last) && (unseen || !last.steady()) {
		if proof {
			f.ForgetInstalls()
		}
		if tree, err = f.again(ctx, r, &summary, last, tree); err != nil {
			return summary, nil, err
		}
		if unseen && events.VerdictOf(summary.Results()) == events.Fail {
			// The checks did as recorded. It is the tree behind them that is not theirs.
			r.Warn("the checks fail on the files that the recording has after them")
			summary.Receipts, summary.Repeated = last.receipts, false
		}
	}
	if summary.SourceAfter = tree; recorded != nil {
		more, err := f.reset(ctx, tree, recorded.SourceAfter)
		if err != nil {
			return summary, nil, err
		}
		if summary.SourceAfter = recorded.SourceAfter; len(putBack) == 0 {
			putBack = more
		}
	}
	summary, err = r.conclude(ctx, summary)
	return summary, putBack, err
}

// ForgetInstalls makes the next round install its dependencies anew.
func (f *Fresh) ForgetInstalls() { f.installed = nil }

// again makes the second pass, from a clean start on the tree that the replica holds. It returns the tree that this leaves.
func (f *Fresh) again(ctx context.Context, r Round, summary *events.Summary, first pass, tree events.Digest) (_ events.Digest, err error) {
	if r.State.Rules.CleanRounds {
		if r, err = f.clean(r, tree, summary.Conditions.Dependencies); err != nil {
			return tree, err
		}
		if err := f.Replica.CopyIn(r.CopyIn); err != nil {
			return tree, err
		}
	}
	second, err := r.secondPass(ctx, first, tree)
	if err != nil {
		return tree, err
	}
	return second.left, r.settle(summary, first, second, tree)
}

func (f *Fresh) reset(ctx context.Context, from, to events.Digest) ([]source.Change, error) {
	if from == to {
		return nil, nil
	}
	return f.Replica.Reset(ctx, to)
}

// IsLastRound reports whether a history has no round after the event that follows event seq.
func IsLastRound(history []events.Event, seq int) bool {
	return !slices.ContainsFunc(history[min(seq+1, len(history)):], isRound)
}

func isRound(event events.Event) bool { return event.Data.Type() == events.TypeChecksFinished }
