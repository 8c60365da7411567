package debug

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/read/stitch"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
)

// earlier is what a bisector knows of the turns before a session's end.
type earlier struct {
	// turns are those of its worktree, newest first, once they have been read. The first count of them are in joined.
	turns  []catalog.Turn
	count  int
	joined *history.History
	// replaced are the shorter histories, of which one may hold the result.
	replaced []*history.History
	// tried is the first tree of the last history in which no good point was found.
	tried events.Digest
}

// start begins in the given history, or at the good position if there is one.
func (b *bisector) start(ctx context.Context) error {
	good := b.options.Good
	if good.IsZero() {
		return b.use(ctx, b.given, 0)
	}
	h, at := b.given, good.At
	if index := indexOfOriginal(h, good); index >= 0 {
		return b.use(ctx, h, index)
	} else if good.Run == "" || good.Run == filepath.Base(h.Dir) || good.Run == h.Given {
		index, err := h.IndexOf(at)
		if err != nil {
			return fmt.Errorf("--good: %w", err)
		}
		return b.use(ctx, h, index)
	}
	if err := b.readTurns(ctx); err != nil {
		return err
	}
	dispatch, _, _ := strings.Cut(at, ".")
	oldest := slices.IndexFunc(b.turns, func(turn catalog.Turn) bool {
		return turn.Name == good.Run && (string(turn.Dispatch) == dispatch || slices.Contains(turn.Continued, events.DispatchID(dispatch)))
	})
	if oldest >= 0 {
		if err := b.join(ctx, max(oldest+1, b.count)); err != nil {
			return err
		} else if index := indexOfOriginal(b.joined, good); index >= 0 {
			return b.use(ctx, b.joined, index)
		}
	}
	return fmt.Errorf("--good: %s is no earlier turn or call of this worktree; `autocode log` shows their positions", good)
}

// indexOfOriginal returns where a joined history has the end of a turn or call, or -1.
func indexOfOriginal(h *history.History, position history.Position) int {
	timeline, _ := h.Timeline() // Using the history reports that.
	for index, point := range slices.Backward(timeline) {
		if h.Original(point) == position {
			return index
		}
	}
	return -1
}

// readTurns lists the turns of a session's worktree up to the session's last, and counts those since its first.
func (b *bisector) readTurns(ctx context.Context) error {
	if b.turns != nil || !rundir.IsSession(b.given.Dir) || b.given.Workspace == "" {
		return nil
	}
	known, err := catalog.Of(b.given.Workspace, b.host)
	if err != nil {
		return err
	}
	all, err := known.Log(ctx, catalog.Filter{}, b.host.Observer)
	b.turns = []catalog.Turn{}
	for _, turn := range all {
		own := turn.Name == filepath.Base(b.given.Dir)
		if turn.Here && (own || len(b.turns) > 0) {
			b.turns = append(b.turns, turn)
		}
		if own {
			b.count = len(b.turns)
		}
	}
	return err
}

// join makes a history of the newest turns. It ends on the given history's last tree.
func (b *bisector) join(ctx context.Context, count int) error {
	turns := slices.Clone(b.turns[:count])
	slices.Reverse(turns)
	joined, err := stitch.Turns(ctx, b.given, turns, b.host)
	if err != nil {
		return err
	}
	if b.joined != nil {
		b.replaced = append(b.replaced, b.joined)
	}
	b.joined, b.count = joined, count
	return nil
}

// goBack goes on in a longer history, and reports whether there is one. Each is several times the last, so few sessions are read in vain.
func (b *bisector) goBack(ctx context.Context) (bool, error) {
	if !b.options.Good.IsZero() {
		return false, nil
	}
	if err := b.readTurns(ctx); err != nil || b.count == len(b.turns) {
		return false, err
	}
	return true, b.useJoined(ctx, min(8*b.count+64, len(b.turns)))
}

func (b *bisector) useJoined(ctx context.Context, count int) error {
	if err := errors.Join(b.closeScratch(), b.join(ctx, count)); err != nil {
		return err
	}
	return b.use(ctx, b.joined, 0)
}

// pastOutsideEdit looks into a culprit that is none of a session's calls, since it may be those of another session in the worktree.
func (b *bisector) pastOutsideEdit(ctx context.Context, found Bisection) (Bisection, error) {
	if bad := found.FirstBad; bad.Git || bad.Tool > 0 && !bad.Outside {
		return found, nil
	}
	if b.joined == nil {
		own := func(turn catalog.Turn) bool { return turn.Name == filepath.Base(b.given.Dir) }
		if err := b.readTurns(ctx); err != nil || !slices.ContainsFunc(b.turns[:b.count], func(turn catalog.Turn) bool { return !own(turn) }) {
			return found, err
		} else if err := b.useJoined(ctx, b.count); err != nil {
			return found, err
		}
	}
	// Where two sessions worked at once, each has the other's calls as outside edits.
	for before, point := range b.points[1:] {
		if point.Tool > 0 && !point.Outside && point.Source == found.FirstBad.Source {
			if trial, err := b.try(ctx, before); err != nil {
				return found, err
			} else if trial == TrialGood {
				return b.narrow(ctx, before, before+1)
			}
		}
	}
	good := slices.IndexFunc(b.points, func(point history.Point) bool { return point.Source == found.LastGood.Source })
	bad := slices.IndexFunc(b.points[good+1:], func(point history.Point) bool { return point.Source == found.FirstBad.Source })
	if good < 0 || bad <= 0 {
		return found, nil
	}
	return b.narrow(ctx, good, good+1+bad)
}

// closeAllBut closes the histories that were joined, except for one.
func (e *earlier) closeAllBut(kept *history.History) (err error) {
	for _, h := range append(e.replaced, e.joined) {
		if h != nil && h != kept {
			err = errors.Join(err, h.Close())
		}
	}
	return err
}
