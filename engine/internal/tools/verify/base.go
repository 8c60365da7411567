package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A baseTrial is how the checks ended under one overlay.
type baseTrial struct {
	failed []events.Result
	// rewritten has the base's files that the set-up or a check changed, as one that updates its snapshots does.
	rewritten []string
	// unprepared says that the set-up failed. It may compile the tests.
	unprepared bool
}

// runBaseTests runs the checks under each overlay in turn, until they pass under one.
func (p *proof) runBaseTests(ctx context.Context, ended *replay.Supplier, overlays []overlay) error {
	p.BaseTests = TestsUnchanged
	for n, overlay := range overlays {
		caller.Tell(p.host.Observer.Notice, []string{"With the base's tests:", "With the base's tests, and without the new ones:"}[n])
		trial, err := p.tryOverlay(ctx, ended, overlay)
		switch {
		case err != nil:
			return err
		case !trial.unprepared && len(trial.failed)+len(trial.rewritten) == 0:
			p.BaseTests, p.BaseFailures, p.BaseRewritten = TestsPass, nil, nil
			return nil
		case n == 0:
			p.BaseTests, p.BaseFailures, p.BaseRewritten = TestsFail, trial.failed, trial.rewritten
		}
	}
	return nil
}

func (p *proof) tryOverlay(ctx context.Context, ended *replay.Supplier, overlay overlay) (trial baseTrial, err error) {
	store := ended.Store()
	tree, err := source.Graft(store, p.tree, overlay)
	if err != nil {
		return trial, err
	}
	for _, round := range p.rounds() {
		// A check may ask Git which tests there are, or whether the files are as they were committed.
		if round, err = round.WithoutRegression().WithCommitted(store, overlay); err != nil {
			return trial, err
		}
		summary, err := ended.Try(ctx, round, tree)
		if errors.Is(err, checks.ErrSetup) {
			p.host.Observer.Warn("with the base's tests, %v", err)
			trial.unprepared = true
			continue
		} else if err != nil {
			return trial, err
		}
		trial.failed = append(trial.failed, failures(summary)...)
		for _, seen := range treesOf(summary) {
			changes, err := p.changedFiles(store, tree, seen)
			if err != nil {
				return trial, err
			}
			for _, change := range changes {
				if overlay.has(change.Path) && !slices.Contains(trial.rewritten, change.Path) {
					trial.rewritten = append(trial.rewritten, change.Path)
				}
			}
		}
	}
	return trial, nil
}

// treesOf returns the trees that a round's commands saw or left in the workspace.
func treesOf(summary events.Summary) (trees []events.Digest) {
	for _, receipt := range summary.Receipts {
		if receipt.Kind == events.CheckCommand {
			trees = append(trees, receipt.Source)
		}
	}
	return slices.Compact(append(trees, summary.SourceAfter))
}
