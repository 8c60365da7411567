package undo

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// past is what has happened in one worktree, as far as it decides what to take back next.
type past struct {
	// turns are the worktree's, newest first.
	turns []catalog.Turn
	// reversed holds the positions of the turns and calls that are undone at present.
	reversed map[string]bool
	// standing are AutoCode's own turns that are not undone, newest first.
	standing []catalog.Turn
}

func positionOf(turn catalog.Turn) string { return turn.Name + ":" + string(turn.Dispatch) }

// isOwn reports whether a turn took the files back or forth. An apply brings new work, so it counts as an agent's.
func isOwn(turn catalog.Turn) bool {
	return turn.Notes.Operation.Kind != "" && turn.Notes.Operation.Kind != events.OperationApply
}

func pastOf(turns []catalog.Turn) *past {
	p := &past{turns: slices.DeleteFunc(turns, func(turn catalog.Turn) bool { return !turn.Here }), reversed: map[string]bool{}}
	for _, turn := range p.turns {
		if !isOwn(turn) || p.isReversed(turn) {
			continue
		}
		p.standing = append(p.standing, turn)
		if operation := turn.Notes.Operation; operation.Kind != events.OperationRestore && turn.Trouble == "" {
			p.reversed[operation.Target] = true
		}
	}
	return p
}

// isReversed reports whether a turn is undone, as a whole or call by call.
func (p *past) isReversed(turn catalog.Turn) bool {
	stands := func(call history.Call) bool { return len(call.Paths) > 0 && !p.reversed[turn.Name+":"+call.At] }
	return p.reversed[positionOf(turn)] || turn.Notes.Hooked && len(turn.Paths) > 0 && !slices.ContainsFunc(turn.Calls, stands)
}

// unfinished returns the operation that was killed or failed halfway, if one was. The caller holds the worktree's lock.
func (p *past) unfinished() (catalog.Turn, bool) {
	for _, turn := range p.turns {
		if turn.Notes.Operation.Kind != "" && turn.Trouble == turnlog.ReasonOpen {
			return turn, true
		}
	}
	return catalog.Turn{}, false
}

// toRedo returns the last undo or restore that stands. Going back from half an operation is none to take back.
func (p *past) toRedo() (catalog.Turn, bool) {
	for _, turn := range p.standing {
		halfway := func(other catalog.Turn) bool {
			return positionOf(other) == turn.Notes.Operation.Target && other.Notes.Operation.Kind != "" && other.Trouble != ""
		}
		if turn.Notes.Operation.Kind != events.OperationRedo && len(turn.Paths) > 0 && !slices.ContainsFunc(p.turns, halfway) {
			return turn, true
		}
	}
	return catalog.Turn{}, false
}

// toUndo returns the agents' turns that changed files and are not undone, starting with the one that changed a file last.
func (p *past) toUndo(ctx context.Context, known catalog.Catalog) []catalog.Turn {
	turns := slices.DeleteFunc(slices.Clone(p.turns), func(turn catalog.Turn) bool { return isOwn(turn) || len(turn.Paths) == 0 || p.isReversed(turn) })
	for _, restore := range p.standing {
		if operation := restore.Notes.Operation; operation.Kind == events.OperationRestore && !operation.Partial && restore.Trouble == "" {
			place, err := locate(ctx, known, operation.Target)
			if err != nil {
				continue // It has been pruned, and so have the turns around it.
			}
			turns = slices.DeleteFunc(turns, func(turn catalog.Turn) bool { return place.precedes(turn) && turn.At.Before(restore.At) })
			place.Close()
		}
	}
	slices.SortStableFunc(turns, func(a, b catalog.Turn) int { return lastChange(b).Compare(lastChange(a)) })
	return turns
}

func lastChange(turn catalog.Turn) time.Time {
	for _, call := range slices.Backward(turn.Calls) {
		if len(call.Paths) > 0 && !call.Time.IsZero() {
			return call.Time
		}
	}
	return turn.At
}

// A place is a point in an open history.
type place struct {
	*history.History
	name  string
	point history.Point
}

// splitPosition returns the two parts of NAME:AT. The name is empty for an AT of the newest.
func splitPosition(position string) (name, at string) {
	colon := strings.LastIndexByte(position, ':')
	return position[:max(colon, 0)], position[colon+1:]
}

func locate(ctx context.Context, known catalog.Catalog, position string) (place, error) {
	name, at := splitPosition(position)
	dir, err := known.Named(name)
	if name == "" {
		dir, err = known.Newest(ctx)
	}
	if err != nil {
		return place{}, err
	}
	h, err := history.Open(dir)
	if err != nil {
		return place{}, err
	}
	point, err := h.Locate(at)
	if err != nil {
		h.Close()
		return place{}, err
	}
	return place{h, nameOf(h), point}, nil
}

// precedes reports whether all of a turn's work came after the place.
func (p place) precedes(turn catalog.Turn) bool {
	if turn.Name != p.name {
		return turn.At.After(p.Events()[p.point.Seq-1].At)
	}
	end, err := p.Locate(string(turn.Dispatch))
	started := p.StartOf(end)
	return err == nil && (started > p.point.Seq || started == p.point.Seq && p.point.Tool == 0)
}
