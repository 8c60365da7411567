package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/events"
)

// Command runs the user's own command in dir, with env as its environment, and returns its exit status.
type Command func(ctx context.Context, dir string, env []string) (status int, err error)

// Supplier answers a run's requests from the world: an agent, the checks, or the disk.
type Supplier struct {
	run *run.Run
	// command is the user's own, until it has run.
	command Command
	// work does the dispatch that this process has started. It is nil for one that a crash cut short.
	work worker
	// editAt is the number of the latest source.edited that this supplier made.
	editAt int
}

// New returns the supplier of a run.
func New(r *run.Run) *Supplier { return &Supplier{run: r} }

// Supply implements [history.Supplier].
func (s *Supplier) Supply(ctx context.Context, request controller.Request) (events.Data, error) {
	if work := s.work; work != nil {
		if s.work = nil; request.Kind == controller.Finish {
			return s.dispatch(ctx, request.Dispatch, work)
		}
	}
	switch {
	case ctx.Err() != nil || !request.Busy():
		return nil, ctx.Err()
	case request.Kind == controller.Finish:
		return s.abandon(ctx)
	}
	// One edit is enough between two steps. A log that grows with each event would otherwise never let the next begin.
	if seq := s.run.State().Seq; s.editAt != seq {
		if edit, err := s.edit(ctx); edit != nil || err != nil {
			s.editAt = seq + 1
			return edit, err
		}
	}
	s.editAt = 0
	if request.Kind == controller.Start {
		return s.start(ctx, request.Dispatch)
	}
	return s.check(ctx, request.Scope)
}

// edit examines the disk, and returns the event for a change that was made between steps, if there is one.
func (s *Supplier) edit(ctx context.Context) (events.Data, error) {
	tree, err := s.run.Capture(ctx)
	if err != nil || tree == s.run.State().Source {
		return nil, err
	}
	return &events.SourceEdited{Source: tree}, nil
}

func (s *Supplier) check(ctx context.Context, scope events.Scope) (events.Data, error) {
	summary, err := s.run.LiveRound().Run(ctx, scope)
	if errors.Is(err, checks.ErrSetup) && s.run.State().Correctable() {
		return nil, fmt.Errorf("%w\nIf the command itself is at fault, give `autocode resume` another --setup", err)
	} else if err != nil {
		return nil, err
	}
	return s.run.RoundFinished(summary, false)
}
