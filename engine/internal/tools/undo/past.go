package undo

import (
	"cmp"
	"context"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// past holds what has happened in one worktree, newest first.
type past []catalog.Turn

func pastOf(turns []catalog.Turn) past {
	return slices.DeleteFunc(slices.Clone(turns), func(turn catalog.Turn) bool { return !turn.Here })
}

// unfinished returns the operation that was killed or failed halfway, if one was. The caller holds the worktree's lock.
func (p past) unfinished() (catalog.Turn, bool) {
	for _, turn := range p {
		if turn.Notes.Operation.Kind != "" && turn.Open && len(turn.Calls) == 1 {
			return turn, true
		}
	}
	return catalog.Turn{}, false
}

// toRedo returns the last undo or restore that stands. It skips an undo that only rolled back an interrupted operation.
func (p past) toRedo() (catalog.Turn, bool) {
	for _, turn := range p {
		interrupted := func(other catalog.Turn) bool {
			return other.Position() == history.TargetOf(turn.Notes.Operation) && other.Notes.Operation.Kind != "" && other.Trouble != ""
		}
		if turn.TakesBack() && !turn.Undone && turn.Notes.Operation.Kind != events.OperationRedo && lastChange(turn) > 0 && !slices.ContainsFunc(p, interrupted) {
			return turn, true
		}
	}
	return catalog.Turn{}, false
}

// toUndo returns the agents' turns that may have changed files and are not undone, starting with the one
// that changed a file last. If a session is named, they are only its own.
func (p past) toUndo(ctx context.Context, known catalog.Catalog, session string) []catalog.Turn {
	turns := slices.DeleteFunc(slices.Clone(p), func(turn catalog.Turn) bool {
		return turn.TakesBack() || turn.Undone || lastChange(turn) == 0 || session != "" && turn.Name != session
	})
	for _, restore := range p {
		if operation := restore.Notes.Operation; operation.Kind == events.OperationRestore && !operation.Partial && restore.Trouble == "" && !restore.Undone {
			place, err := locate(ctx, known, history.TargetOf(operation))
			if err != nil {
				continue // It has been pruned, and so have the turns around it.
			}
			turns = slices.DeleteFunc(turns, func(turn catalog.Turn) bool { return place.precedes(turn, p) && lastChange(turn) < restore.Order })
			place.Close()
		}
	}
	slices.SortStableFunc(turns, func(a, b catalog.Turn) int { return cmp.Compare(lastChange(b), lastChange(a)) })
	return turns
}

// lastChange places the last time that a turn changed files, or may have. It is zero if the turn surely changed none.
func lastChange(turn catalog.Turn) (last events.Order) {
	if turn.Damage != "" || turn.Notes.Gap() != "" {
		last = turn.Order
	}
	matters := func(local turnlog.Local) bool { return !local.Ignored.Built }
	for _, call := range turn.Work() {
		if len(call.Paths)+len(call.Git) > 0 || slices.ContainsFunc(call.Local, matters) {
			last = max(last, call.Order, turn.Order)
		}
	}
	return last
}

// A place is a point in an open history.
type place struct {
	*history.History
	name  string
	point history.Point
	// call says that the position named a call. The last point of an unfinished dispatch is a step too.
	call bool
}

func locate(ctx context.Context, known catalog.Catalog, position history.Position) (place, error) {
	dir, err := known.Named(position.Run)
	if position.Run == "" {
		dir, err = known.Newest(ctx)
	}
	if err != nil {
		return place{}, err
	}
	h, err := history.Open(dir)
	if err != nil {
		return place{}, err
	}
	point, err := h.Locate(position.At)
	if err != nil {
		h.Close()
		return place{}, err
	}
	return place{h, nameOf(h), point, point.Tool > 0 && position.At != string(point.Dispatch)}, nil
}

func (p place) position() history.Position {
	return history.Position{Run: p.name, At: p.point.String()}
}

// precedes reports whether all of a turn's work came after the place.
func (p place) precedes(turn catalog.Turn, all past) bool {
	if turn.Name != p.name {
		order := events.OrderAt(p.Events()[p.point.Seq-1].At)
		for _, other := range all {
			if other.Name == p.name && other.Dispatch == p.point.Dispatch {
				order = max(order, other.Order)
			}
		}
		return turn.Order > order
	}
	end, err := p.Locate(string(turn.Dispatch))
	if err != nil {
		return false
	}
	started := p.StartOf(end)
	return started > p.point.Seq || started == p.point.Seq && p.point.Tool == 0
}
