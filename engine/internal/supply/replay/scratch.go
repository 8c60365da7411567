package replay

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/replica"
)

// Scratch is a replay in a workspace that is removed again.
type Scratch struct {
	Options
	// RunsNone takes every round as it was recorded.
	RunsNone bool
	// Ended, if set, may use the workspace once the replay has reached its end.
	Ended func(context.Context, *Supplier, history.View) error
}

// Replay returns the last view.
func (s Scratch) Replay(ctx context.Context, h *history.History, host caller.Host) (view history.View, err error) {
	workspace, err := replica.TempDir()
	if err != nil {
		return view, err
	}
	defer func() { err = errors.Join(err, replica.RemoveAll(workspace)) }()
	s.Into = filepath.Join(rundir.RunsDir(workspace), "test")
	launch := Launch{Original: h, Host: host, Options: s.Options, scratch: true}
	err = launch.withRecording(ctx, func(into string, recording *history.History) error {
		r, err := launch.start(ctx, into, recording)
		if err != nil {
			return err
		}
		view, err = s.advance(ctx, r, h.Given)
		return errors.Join(err, r.Close())
	})
	return view, err
}

func (s Scratch) advance(ctx context.Context, r *run.Run, given string) (view history.View, err error) {
	supplier := New(r, given)
	supplier.runsNone = s.RunsNone
	if err = r.Advance(ctx, supplier); ctx.Err() != nil {
		return view, ctx.Err()
	}
	view, viewErr := r.View(ctx)
	if err = errors.Join(err, viewErr); err == nil && s.Ended != nil {
		err = s.Ended(ctx, supplier, view)
	}
	return view, cmp.Or(ctx.Err(), err)
}
