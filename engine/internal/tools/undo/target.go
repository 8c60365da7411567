package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A target is the recorded work that an operation reverses, restores or applies.
type target struct {
	history *history.History
	// name is the operation's Target, and prompt what led to that work.
	name     history.Position
	prompt   string
	edits    edits
	stepwise bool
	// restores is the tree that a restore sets. Its edits follow from the capture.
	restores events.Digest
	// wanted are trees that the edits lead to. A file that they lack may only have been left out, as may those in notes.
	wanted []events.Digest
	notes  events.Notes
	// commits were made by the turn that is reversed.
	commits []events.Commit
	// inexact says that the edits may hold changes which another call, or a person, made.
	inexact bool
	// doubtful are the files with changes that someone else may have made, which the edits leave out.
	doubtful map[string]bool
	// carried are the files that a call changed on another branch. They are edited only if they are as it left them.
	carried map[string]bool
	// local is what the reversed calls did that no tree shows, the latest first. Own says that they were AutoCode's.
	local []localChange
	own   bool
	// finishes has the changes to ignored files of an operation that is being finished.
	finishes []turnlog.Local

	// was and now are where Git stood at the two ends of what is reversed. ByGit says that Git changed files on the way.
	was, now events.Checkout
	byGit    bool
}

func nameOf(h *history.History) string {
	if h.IsRun() || rundir.IsImport(h.Dir) {
		return filepath.Base(h.Dir)
	}
	return h.Digest().Short()
}

// addEdits adds what turns one of the history's trees into another.
func (t *target) addEdits(from, to events.Digest) error {
	changes, err := source.Diff(t.history.Store(), from, to)
	if t.edits == nil {
		t.edits = edits{}
	}
	t.edits.add(changes)
	return err
}

// turn returns the turn that the place lies in, or else the next, or else the last. The same captures served both.
func (p place) turn(ctx context.Context) (history.Turn, error) {
	before := 0
	for _, event := range p.Events()[:p.StartOf(p.point)-1] {
		if event.Data.Type() == events.TypeDispatchStarted {
			before++
		}
	}
	turns, err := p.Turns(ctx, max(0, before-1))
	if len(turns) == 0 {
		return history.Turn{}, err
	}
	return turns[min(before, 1, len(turns)-1)], err
}

// restorePlace sets the files to what they were after a place, or before it.
func restorePlace(ctx context.Context, at place, before bool) (*target, error) {
	turn, err := at.turn(ctx)
	t := &target{history: at.History, name: at.position(), notes: turn.Notes}
	switch whole := at.point.Dispatch != "" && !at.call; {
	case before && whole:
		at.point, _ = at.Locate(fmt.Sprint(at.StartOf(at.point))) // That event is there.
		t.name = at.position()
	case before:
		at.point = at.Before(at.point)
		t.name = at.position()
	case whole && at.StartOf(at.point) != at.point.Seq:
		t.name.At = string(at.point.Dispatch)
	}
	t.restores, t.wanted = at.point.Source, []events.Digest{at.point.Source}
	if gap := turn.Notes.Gap(); gap != "" && (at.point.Dispatch != "" || at.point.Source == at.Created().Source) {
		return nil, fmt.Errorf("the files were not captured at %s: %s", t.name, gap)
	}
	if err == nil {
		t.local, err = at.localAfter(ctx)
	}
	return t, err
}

// addRestoring adds the edits that set some paths, or all, from the captured tree to the one that is restored.
func (t *target) addRestoring(store source.Payloads, now events.Digest, paths []string) error {
	for _, path := range paths {
		then, thenErr := source.Lookup(store, t.restores, path)
		today, err := source.Lookup(store, now, path)
		if err = errors.Join(thenErr, err); err != nil {
			return err
		} else if then.Kind == 0 && today.Kind == 0 && !slices.ContainsFunc(t.local, func(each localChange) bool { return within(string(each.Ignored.Path), path) }) {
			return fmt.Errorf("%s is captured neither at %s nor now; `autocode log` shows the turns that changed a path", path, t.name)
		}
	}
	changes, err := source.Diff(store, now, t.restores)
	t.edits = edits{}
	t.edits.add(changes)
	return err
}

func within(path, top string) bool {
	return top == "." || path == top || strings.HasPrefix(path, top+"/")
}

// applyHistory makes a history's whole change. The files may be those from which a fork went on, so that tree is a stop on the way.
func applyHistory(ctx context.Context, h *history.History) (*target, error) {
	t := &target{history: h, name: history.Position{Run: nameOf(h)}, prompt: h.Created().Brief, edits: edits{}}
	end, err := h.Locate("end")
	if err != nil {
		return nil, err
	}
	stops := []history.Point{{Source: h.Created().Source}, end}
	if fork := h.Created().Origin.Fork; fork != nil && fork.Shared < len(h.Events()) {
		stops, t.stepwise = slices.Insert(stops, 1, history.Point{Source: fork.Source}), true
	}
	for n := range len(stops) - 1 {
		changes, err := h.Changes(stops[n], stops[n+1]) // This holds a stranger's trees to the format's rules.
		if err != nil {
			return nil, err
		}
		t.edits.add(changes)
	}
	for _, event := range h.Events() {
		if activity, ends := event.Activity(); ends {
			t.notes = *cmp.Or(activity.Notes, &events.Notes{})
		}
	}
	return t, ctx.Err()
}

// spares reports whether a file that the edits would delete may only be missing from the recording.
func (t *target) spares(path string) (bool, error) {
	created := t.history.Created()
	if t.notes.LeavesOut(path) {
		return true, nil
	}
	for _, tree := range t.wanted {
		if slices.ContainsFunc(created.LeftOut, func(left string) bool { return within(path, strings.TrimSuffix(left, "/")) }) {
			return true, nil
		}
		selection := run.OwnSelection(created)
		if left, err := selection.WouldLeaveOut(t.history.Store(), tree, path); left || err != nil {
			return left, err
		}
	}
	return false, nil
}

// localAfter returns the changes to ignored files that came after the place, the latest first.
func (p place) localAfter(ctx context.Context) (local []localChange, err error) {
	turns, err := p.Turns(ctx, 0)
	for _, turn := range slices.Backward(turns) {
		for _, call := range slices.Backward(turn.Calls) {
			if len(call.Local) == 0 {
				continue
			}
			if point, err := p.Locate(call.At); err != nil || point.Seq < p.point.Seq || point.Seq == p.point.Seq && point.Tool <= p.point.Tool && !p.point.Outside {
				return local, err
			}
			local = appendLocal(local, history.Position{Run: p.name, At: call.At}, call.Local)
		}
	}
	return local, err
}
