package turnlog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// maxSteps keeps the list below the limit of a document, however its labels are escaped.
const maxSteps = 40_000

// A part is one of the stretches of a step, which come in this order.
type part int

const (
	outsidePart part = iota
	gitPart
	surePart
	doubtfulPart
	partsOfAStep
)

// A slot is where a change is laid out. The step after the last has only an outside part.
type slot struct {
	step int
	part part
}

func (s slot) rank() int { return s.step*int(partsOfAStep) + int(s.part) }

// A layout puts changes that overlapped in time one step after another.
type layout struct {
	// changes has, for each slot's rank, the last change of each path there.
	changes []map[string]source.Change
	// last is the slot of each path's latest change.
	last map[string]slot
	// mixed holds the steps that have, or have lost, part of another call's change.
	mixed map[int]bool
}

func newLayout(steps int) *layout {
	return &layout{changes: make([]map[string]source.Change, slot{steps + 1, outsidePart}.rank()), last: map[string]slot{}, mixed: map[int]bool{}}
}

// add lays out the next change of a path. It cannot lie before the path's previous one. If it would, it joins that
// one where both are surely the agent's, and else it comes later, as an outside edit that no undo takes back.
func (l *layout) add(change source.Change, at slot) {
	if last, changed := l.last[change.Path]; changed && at.rank() < last.rank() && source.OfFile(change) {
		if at.part >= surePart {
			l.mixed[at.step] = true
		}
		switch {
		case at.part == surePart && last.part >= surePart:
			at, l.mixed[last.step] = last, true
		case last.part == outsidePart:
			at = last
		default:
			at = slot{last.step + 1, outsidePart}
		}
	}
	if l.changes[at.rank()] == nil {
		l.changes[at.rank()] = map[string]source.Change{}
	}
	l.changes[at.rank()][change.Path], l.last[change.Path] = change, at
}

// steps makes the tree after each part of each call, starting from a tree and from where Git stood.
func (a *assembler) steps(tree events.Digest, place events.Checkout, features events.Features) (steps []events.Step, err error) {
	told := 0
	for index, c := range a.calls[:min(len(a.calls), maxSteps)] {
		var after [partsOfAStep]events.Digest
		previous := tree
		for each := range partsOfAStep {
			if tree, err = apply(a.store, tree, slices.Collect(maps.Values(a.layout.changes[slot{index, each}.rank()]))); err != nil {
				return nil, err
			}
			after[each] = tree
		}
		step := events.Step{Source: tree, Exact: !c.inexact && !a.layout.mixed[index]}
		if c.mark != nil {
			step.Label, step.Call = transcript.Label(c.mark.Text), c.mark.Streamed
		} else {
			told++
			step.Label, step.Call, step.At = transcript.Label(transcript.Call(c.Entry)), told, cmp.Or(c.Entry.Ended, c.Entry.Began)
		}
		switch {
		case features.Authors:
			step.Before, step.Git = ifOther(after[outsidePart], previous), ifOther(after[gitPart], after[outsidePart])
			step.Sure, step.Checkout, step.Order = ifOther(after[surePart], tree), c.checkout, cmp.Or(c.endOrder, c.order)
			if c.beganOn != place && c.beganOn != (events.Checkout{}) {
				step.BeganOn = &c.beganOn
			}
			place = *cmp.Or(c.checkout, &place)
		case features.Sessions:
			step.Before = ifOther(after[gitPart], previous)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// ifOther returns a tree unless it is the same as another, and then zero.
func ifOther(tree, other events.Digest) events.Digest {
	if tree == other {
		return events.Digest{}
	}
	return tree
}

// apply makes changes to a tree that may differ from the one on which they were seen. None
// removes a folder that holds something, and an empty folder takes the place of nothing else.
func apply(store source.Payloads, tree events.Digest, changes []source.Change) (_ events.Digest, err error) {
	var files, folders []source.Change
	for _, change := range changes {
		if change.New.Kind == events.Directory {
			folders, change.New = append(folders, change), events.TreeEntry{}
		}
		if !change.New.IsFile() {
			if entry, err := source.Lookup(store, tree, change.Path); err != nil {
				return tree, err
			} else if source.Leaf(entry).Kind == 0 {
				continue
			}
		}
		files = append(files, change)
	}
	if len(files) > 0 {
		if tree, err = source.Graft(store, tree, files); err != nil {
			return tree, err
		}
	}
	if folders = slices.DeleteFunc(folders, func(folder source.Change) bool { return !source.IsFree(store, tree, folder.Path) }); len(folders) == 0 {
		return tree, nil
	}
	return source.Graft(store, tree, folders)
}
