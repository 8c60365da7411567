package history

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Point is a moment in a history: just after an event, or at a tool step inside a dispatch.
type Point struct {
	// Seq is the event's number. A tool step has that of its dispatch.started.
	Seq int
	// Tool counts a dispatch's steps from 1, and is 0 at an event.
	Tool int
	// Dispatch is the one that the point starts, ends or lies within, if any.
	Dispatch events.DispatchID
	// Source is the tree at this point.
	Source events.Digest
	// Label, Exact and Call are those of a tool step; see [events.Step].
	Label string
	Exact bool
	Call  int
	// Outside marks an edit that no call made, just before the tool step with this number.
	Outside bool
	// Git marks those of them that Git made during that step.
	Git bool
	// Sure is the tree without the step's doubtful changes, if it has any.
	Sure events.Digest
}

// String is the point as [History.Locate] reads it.
func (p Point) String() string {
	switch {
	case p.Git:
		return fmt.Sprintf("%s.%d-git", p.Dispatch, p.Tool)
	case p.Outside:
		return fmt.Sprintf("%s.%d-before", p.Dispatch, p.Tool)
	case p.Tool > 0:
		return fmt.Sprintf("%s.%d", p.Dispatch, p.Tool)
	}
	return strconv.Itoa(p.Seq)
}

// NamesOutsideChange reports whether a position has the form of a point that is [Point.Outside].
func NamesOutsideChange(at string) bool {
	return strings.HasSuffix(at, "-git") || strings.HasSuffix(at, "-before")
}

// order places a point among those of its event.
func (p Point) order() int {
	if p.Git {
		return 3*p.Tool - 1
	} else if p.Outside {
		return 3*p.Tool - 2
	}
	return 3 * p.Tool
}

// Timeline returns every point in order. The caller must not change it.
func (h *History) Timeline() ([]Point, error) {
	if h.timeline != nil {
		return h.timeline, nil
	}
	var timeline []Point
	var tree events.Digest
	addSteps := func(steps []events.Step) {
		start := timeline[len(timeline)-1]
		for n, step := range steps {
			point := Point{Seq: start.Seq, Tool: n + 1, Dispatch: start.Dispatch}
			if !step.Before.IsZero() {
				edit := point
				edit.Source, edit.Label, edit.Exact, edit.Outside = step.Before, "(an outside edit)", true, true
				timeline = append(timeline, edit)
			}
			if !step.Git.IsZero() {
				edit := point
				edit.Source, edit.Label, edit.Exact, edit.Outside, edit.Git = step.Git, "(Git's changes)", true, true, true
				timeline = append(timeline, edit)
			}
			point.Source, point.Label, point.Exact, point.Call, point.Sure = step.Source, step.Label, step.Exact, step.Call, step.Sure
			timeline = append(timeline, point)
		}
	}
	for _, event := range h.events {
		dispatch := h.dispatchAt(event.Seq)
		if activity, ends := event.Activity(); ends && dispatch != "" {
			steps, err := evidence.Steps(h.store, activity.Steps)
			if err != nil {
				return nil, err
			}
			if len(timeline)+len(steps) > event.Seq+events.MaxEvents {
				return nil, refusal.New(refusal.Limit, "The run has more than the limit of 1,000,000 tool steps.").At(event.Seq)
			}
			addSteps(steps)
		}
		tree = event.SourceAfter(tree)
		timeline = append(timeline, Point{Seq: event.Seq, Dispatch: dispatch, Source: tree})
	}
	addSteps(h.pending)
	h.timeline = timeline
	return timeline, nil
}

// Locate finds a position: an event's number, a dispatch such as build#2 (its
// last event), a tool step such as build#2.7, or "end".
func (h *History) Locate(at string) (Point, error) {
	index, err := h.IndexOf(at)
	if err != nil {
		return Point{}, err
	}
	return h.timeline[index], nil
}

// IndexOf is [History.Locate] for the place of the point in the timeline.
func (h *History) IndexOf(at string) (int, error) {
	timeline, err := h.Timeline()
	if err != nil {
		return 0, err
	}
	if at == "end" {
		return len(timeline) - 1, nil
	}
	if index := slices.IndexFunc(timeline, func(p Point) bool { return p.String() == at }); index >= 0 {
		return index, nil
	}
	if _, err := strconv.Atoi(at); err == nil {
		return 0, fmt.Errorf("there is no event %s: they run from 1 to %d", at, len(h.events))
	}
	id, _, wantsTool := strings.Cut(at, ".")
	last, tools := -1, 0
	for index, point := range timeline {
		if point.Dispatch == events.DispatchID(id) && id != "" {
			last, tools = index, max(tools, point.Tool)
		}
	}
	switch {
	case last < 0 && strings.Contains(id, "#"):
		return 0, fmt.Errorf("there is no %s; `autocode journal log` lists them", id)
	case last < 0:
		return 0, fmt.Errorf("%q is not a position: give an event's number, a turn or stage such as turn#2 or build#2, a call such as turn#2.7, or end", at)
	case wantsTool:
		return 0, fmt.Errorf("there is no step %s: %s has %d tool steps", at, id, tools)
	}
	return last, nil
}

// Before returns the point before one of the timeline's. The first is its own.
func (h *History) Before(point Point) Point {
	index, _ := slices.BinarySearchFunc(h.timeline, point, func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.order(), b.order()))
	})
	if index == 0 {
		return point
	}
	return h.timeline[index-1]
}

// Since returns the point against which a point's changes are told: for a tool
// step the one before it, and for an event the event before it.
func (h *History) Since(point Point) Point {
	before := h.Before(point)
	for point.Tool == 0 && before.Tool > 0 {
		before = h.Before(before)
	}
	return before
}

// Describe is a point's text form: the event's, or the tool step's.
func (h *History) Describe(point Point) string {
	event := h.events[point.Seq-1]
	switch _, ends := event.Activity(); {
	case point.Outside:
		return fmt.Sprintf("%s %s", point, point.Label)
	case point.Tool > 0 && point.Exact:
		return fmt.Sprintf("%s (exact) %s", point, point.Label)
	case point.Tool > 0:
		return fmt.Sprintf("%s (approximate) %s", point, point.Label)
	case h.Created().Workflow == events.WorkflowSession:
		return describeInSession(event, point)
	case ends && point.Dispatch != "":
		return fmt.Sprintf("%s (%s)", event, point.Dispatch)
	}
	return event.String()
}
