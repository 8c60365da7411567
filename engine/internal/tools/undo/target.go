package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A target is the recorded work that an operation reverses, restores or applies.
type target struct {
	history *history.History
	// name is the operation's Target, and prompt what led to that work.
	name, prompt string
	edits        edits
	stepwise     bool
	// restores is the tree that a restore sets. Its edits follow from the capture.
	restores events.Digest
	// wanted are trees that the edits lead to. A file that they lack may only have been left out, as may those in notes.
	wanted []events.Digest
	notes  events.Notes
	// commits were made by the turn that is reversed.
	commits []events.Commit
	// inexact says that the edits may hold changes which another call, or a person, made.
	inexact bool
}

func nameOf(h *history.History) string {
	if h.IsRun() {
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

// reverseTurn takes back a turn's calls, but for those that are undone already. Outside edits between them stay.
func reverseTurn(h *history.History, turn history.Turn, reversed map[string]bool) (*target, error) {
	t := &target{history: h, name: nameOf(h) + ":" + string(turn.Dispatch), prompt: turn.Prompt, commits: turn.Notes.Commits}
	calls := slices.Clone(turn.Calls)
	if !turn.Notes.Hooked { // What no step shows is the agent's too.
		rest := history.Call{From: turn.From, To: turn.To, Exact: true}
		if len(calls) > 0 {
			rest.From = calls[len(calls)-1].To
		}
		calls = append(calls, rest)
	}
	for _, call := range slices.Backward(calls) {
		if reversed[nameOf(h)+":"+call.At] || call.From == call.To {
			continue
		}
		if err := t.addEdits(call.To, call.From); err != nil {
			return nil, err
		}
		t.wanted, t.inexact = []events.Digest{call.From}, t.inexact || turn.Notes.Hooked && !call.Exact
	}
	if t.notes = turn.Notes; turn.Notes.Operation.Kind != "" { // It created only files that were not there.
		t.wanted, t.notes = nil, events.Notes{}
	}
	return t, nil
}

// reversePlace takes back a turn, one call, or what an event changed.
func reversePlace(ctx context.Context, at place, reversed map[string]bool) (*target, error) {
	turn, err := at.turn(ctx)
	if err != nil {
		return nil, err
	} else if at.point.Dispatch != "" && (at.point.Tool == 0 || turn.Notes.Operation.Kind != "") {
		return reverseTurn(at.History, turn, reversed)
	}
	before := at.Before(at.point).Source
	t := &target{history: at.History, name: at.name + ":" + at.point.String(), wanted: []events.Digest{before}, notes: turn.Notes}
	if at.point.Tool > 0 && !at.point.Outside {
		t.prompt, t.inexact = turn.Prompt, !at.point.Exact
	}
	return t, t.addEdits(at.point.Source, before)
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
	t := &target{history: at.History, name: at.name + ":" + at.point.String(), notes: turn.Notes}
	switch whole := at.point.Dispatch != "" && at.point.Tool == 0; {
	case before && whole:
		at.point, _ = at.Locate(fmt.Sprint(at.StartOf(at.point))) // That event is there.
		t.name = at.name + ":" + at.point.String()
	case before:
		at.point = at.Before(at.point)
		t.name = at.name + ":" + at.point.String()
	case whole && at.StartOf(at.point) != at.point.Seq:
		t.name = at.name + ":" + string(at.point.Dispatch)
	}
	t.restores, t.wanted = at.point.Source, []events.Digest{at.point.Source}
	return t, err
}

// addRestoring adds the edits that set some paths, or all, from the captured tree to the one that is restored.
func (t *target) addRestoring(store source.Payloads, now events.Digest, paths []string) error {
	for _, path := range paths {
		then, thenErr := source.Lookup(store, t.restores, path)
		today, err := source.Lookup(store, now, path)
		if err = errors.Join(thenErr, err); err != nil {
			return err
		} else if then.Kind == 0 && today.Kind == 0 {
			return fmt.Errorf("%s is captured neither at %s nor now; `autocode log` shows the turns that changed a path", path, t.name)
		}
	}
	changes, err := source.Diff(store, now, t.restores)
	t.edits = edits{}
	t.edits.add(slices.DeleteFunc(changes, func(change source.Change) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return within(change.Path, path) })
	}))
	return err
}

func within(path, top string) bool {
	return top == "." || path == top || strings.HasPrefix(path, top+"/")
}

// applyHistory makes a history's whole change. The files may be those from which a fork went on, so that tree is a stop on the way.
func applyHistory(ctx context.Context, h *history.History) (*target, error) {
	t := &target{history: h, name: nameOf(h), prompt: h.Created().Brief, edits: edits{}}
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

// newestTurn returns the target that reverses the first of the turns whose changes do not cancel out.
func newestTurn(turns []catalog.Turn, reversed map[string]bool) (*target, error) {
	for _, turn := range turns {
		h, err := history.Open(turn.Dir)
		if err != nil {
			return nil, err
		}
		t, err := reverseTurn(h, turn.Turn, reversed)
		if err == nil && t.edits.changeFiles() {
			return t, nil
		}
		if err = errors.Join(err, h.Close()); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
