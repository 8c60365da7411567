package debug

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Line is a line of a file. Its number counts from 1.
type Line struct {
	Path   string
	Number int
}

func (l Line) String() string { return fmt.Sprintf("%s:%d", l.Path, l.Number) }

// BreakAtLine adds a breakpoint on the steps that changed a line, wherever it was then, also under another file name.
// The number counts in content, which is the file as the person sees it. If that is nil, it is the file's last version.
func (d *Debugger) BreakAtLine(ctx context.Context, line Line, content []byte) (Breakpoint, error) {
	t := lineTracer{history: d.scratch.history, timeline: d.timeline, changed: map[int]Line{}}
	start, there, err := t.locate(ctx, line, content)
	if err != nil {
		return Breakpoint{}, err
	}
	for _, direction := range []int{-1, 1} {
		if err := t.follow(ctx, start, there, direction); err != nil {
			return Breakpoint{}, err
		}
	}
	if len(t.changed) == 0 {
		return Breakpoint{}, fmt.Errorf("no step changed %s", line)
	}
	added := d.add(BreakLine, line.String())
	d.lines[added.ID] = t.changed
	return added, nil
}

// A lineTracer follows one line through a timeline.
type lineTracer struct {
	history  *history.History
	timeline []history.Point
	// changed holds the index of each point that changed the line, and where the line was just after it.
	changed map[int]Line
}

// locate finds the last point that has the content or, failing that, the file, and the line's place there.
func (t *lineTracer) locate(ctx context.Context, line Line, content []byte) (int, Line, error) {
	store, wanted := t.history.Store(), events.RefTo(content)
	at, version := -1, events.TreeEntry{}
	for index, point := range slices.Backward(t.timeline) {
		entry, err := source.Lookup(store, point.Source, line.Path)
		if err != nil || ctx.Err() != nil {
			return 0, line, cmp.Or(err, ctx.Err())
		}
		same := content == nil || entry.Ref == wanted
		if entry.IsFile() && (same || at < 0) {
			if at, version = index, entry; same {
				break
			}
		}
	}
	if at < 0 {
		return 0, line, fmt.Errorf("%s is in none of the recorded trees", line.Path)
	}
	recorded, _, err := patch.Lines(store, version)
	if err != nil {
		return 0, line, err
	}
	seen := recorded
	if content != nil {
		seen = slices.Collect(strings.Lines(string(content)))
	}
	if line.Number < 1 || line.Number > len(seen) {
		return 0, line, fmt.Errorf("%s has no line %d", line.Path, line.Number)
	}
	number, _, exists := carry(patch.Compare(seen, recorded), line.Number)
	if !exists {
		return 0, line, fmt.Errorf("no step wrote %s", line)
	}
	return at, Line{line.Path, number}, nil
}

// follow goes from a point in one direction, which is 1 or -1, until the line is no more.
func (t *lineTracer) follow(ctx context.Context, at int, line Line, direction int) error {
	for exists := true; exists && at+direction >= 0 && at+direction < len(t.timeline); at += direction {
		change, err := t.changeOf(ctx, line.Path, t.timeline[at], t.timeline[at+direction])
		if err != nil {
			return err
		} else if change.Old.Ref == change.New.Ref {
			line.Path = change.Path
			continue
		}
		edits, err := patch.Edits(t.history.Store(), change)
		if err != nil {
			return err
		}
		next, touched := Line{Path: change.Path}, false
		next.Number, touched, exists = carry(edits, line.Number)
		if touched && direction < 0 {
			t.changed[at] = line
		} else if touched {
			t.changed[at+1] = next
		}
		line = next
	}
	return ctx.Err()
}

// changeOf says what becomes of a file between two points, which may be in either order.
func (t *lineTracer) changeOf(ctx context.Context, path string, from, to history.Point) (change source.Change, err error) {
	store := t.history.Store()
	if change.Path = path; from.Source == to.Source {
		return change, nil
	}
	if change.Old, err = source.Lookup(store, from.Source, path); err != nil {
		return change, err
	}
	if change.New, err = source.Lookup(store, to.Source, path); err != nil || change.New.IsFile() {
		return change, cmp.Or(err, ctx.Err())
	}
	walk := func(visit func(source.Change) error) (int64, error) {
		return t.history.WalkChanges(ctx, from, to, nil, visit)
	}
	_, err = patch.WalkWithRenames(store, walk, func(other source.Change) error {
		if other.RenamedFrom == path {
			change = other
		}
		return nil
	})
	return change, err
}

// carry returns a line's number after some edits, whether one of them touched it, and whether any line stands in its place.
func carry(edits []lcs.Diff, number int) (after int, touched, exists bool) {
	index, shift := number-1, 0
	for _, edit := range edits {
		if index < edit.Start {
			break
		} else if index < edit.End {
			return max(edit.ReplStart, min(edit.ReplStart+index-edit.Start, edit.ReplEnd-1)) + 1, true, edit.ReplEnd > edit.ReplStart
		}
		shift = edit.ReplEnd - edit.End
	}
	return number + shift, false, true
}
