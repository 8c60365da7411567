package checks

import (
	"context"
	"errors"
	"fmt"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
)

// regression runs the cases before and after the fix. Both sides get a scratch folder
// made the same way. Otherwise a case that merely lacks an ignored dependency there
// would fail before, pass in the workspace, and count as proof.
func (r Round) regression(ctx context.Context, before, after []events.Check, current events.Digest) ([]events.Receipt, error) {
	baseline, err := evidence.RegressionBaseline(r.Store, r.Store.Put, r.State, current)
	if err != nil {
		return nil, err
	}
	failing, err := r.inScratch(ctx, before, baseline, "the initial source with the plan's test paths laid over it")
	if err != nil {
		return nil, err
	}
	passing, err := r.inScratch(ctx, after, current, "the current source")
	return append(failing, passing...), err
}

func (r Round) inScratch(ctx context.Context, checks []events.Check, tree events.Digest, what string) (receipts []events.Receipt, err error) {
	// A server of the last set-up would answer with the wrong side's code.
	if err := process.Reap(r.Tag); err != nil {
		return nil, err
	}
	scratch, err := replica.Scratch(ctx, r.Store, r.State.Created, tree, r.CopyIn, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, process.Reap(r.Tag), scratch.Remove()) }()
	r.Root, r.Env = scratch.Root, git.Confine(r.Env, scratch.Root)
	r.supply = r.supply.withoutInstalls() // The original's scratch copies had none.
	if err := r.Setup(ctx); err != nil {
		return nil, fmt.Errorf("on %s: %w", what, err)
	}
	preface := fmt.Sprintf("autocode: in a scratch copy of %s; it has no ignored files but those that --setup makes\n", what)
	for _, check := range checks {
		receipt, err := r.check(ctx, check, tree, preface)
		if err != nil {
			return nil, err
		}
		receipts = append(receipts, receipt)
	}
	return receipts, nil
}
