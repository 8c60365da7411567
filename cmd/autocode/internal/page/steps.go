package page

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// limits bound a page: the bytes of its blocks, the number of its steps, and the bytes of its reading [budget].
type limits struct {
	bytes, steps int
	reading      int64
}

// A step is a point of the timeline, or the overview that comes before them.
type step struct {
	At       text `json:"at"`
	Dispatch text `json:"dispatch,omitzero"`
	// Inner is set for a tool step and for a dispatch's end, which the timeline puts under its start.
	Inner bool `json:"inner,omitzero"`
	// Tool is "exact" or "approximate" for a tool step.
	Tool  string `json:"tool,omitzero"`
	Title text   `json:"title"`
	Badge text   `json:"badge,omitzero"`
	Tone  tone   `json:"tone,omitzero"`
	// Took and Millis are the length of the stage that the step begins.
	Took   string `json:"took,omitzero"`
	Millis int64  `json:"millis,omitzero"`
	// Files counts those that the step changed.
	Files int `json:"files,omitzero"`
	// Phase is where the controller stands after the step, and From where it stood if the step moved it.
	Phase controller.Phase `json:"phase,omitzero"`
	From  controller.Phase `json:"from,omitzero"`
	// Skipped counts the steps just before this one that the page leaves out.
	Skipped  int       `json:"skipped,omitzero"`
	Facts    []fact    `json:"facts,omitempty"`
	Sections []section `json:"sections,omitempty"`
}

type fact struct {
	Name  string `json:"name"`
	Value text   `json:"value"`
}

// A reader makes the steps of one history, in order.
type reader struct {
	ctx     context.Context
	history *engine.History
	view    engine.View
	// mismatch is why the history does not verify. A run that ends with replay.refused does verify.
	mismatch       *refusal.Refusal
	pool           *pool
	budget         budget
	timeline       []engine.Point
	lastTranscript transcript
	// moves counts those that the controller has made. Once it rejects an event, it sees no more.
	moves    int
	rejected bool

	// step is being made, for point. err is the first failure to read.
	step  step
	point engine.Point
	err   error
}

// spaceShares weighs a point's claim on the page. An event has more to show than a tool step.
func spaceShares(point engine.Point) int {
	if point.Tool > 0 {
		return 1
	}
	return 8
}

func (r *reader) steps(most int) (steps []step, err error) {
	if r.timeline, err = r.history.Timeline(); err != nil {
		return nil, err
	}
	shown, skipped := r.timeline, max(0, len(r.timeline)-most)
	if skipped > 0 {
		shown = slices.Concat(shown[:most/2], shown[most/2+skipped:])
	}
	r.pool.allow(1, 8)
	r.overview(skipped)
	steps = append(steps, r.step)

	claims := 0
	for _, point := range shown {
		claims += spaceShares(point)
	}
	control := controller.New()
	for n, point := range shown {
		if r.fail(r.ctx.Err()); r.err != nil {
			return nil, r.err
		}
		r.fold(control, point.Seq)
		r.pool.allow(spaceShares(point), claims)
		claims -= spaceShares(point)
		r.point, r.step = point, step{At: text(point.String()), Dispatch: text(point.Dispatch), Phase: control.State().Phase}
		if n == most/2 {
			r.step.Skipped = skipped
		}
		if point.Tool > 0 {
			r.tool()
		} else {
			r.event()
		}
		if !r.rejected && point.Tool == 0 {
			r.step.From = control.State().Move.From
		}
		r.fact("Tree", point.Source.Short())
		steps = append(steps, r.step)
	}
	steps[0].Phase = control.State().Phase
	return steps, r.err
}

// fold applies the events up to seq. It also stops at one whose evidence is wrong, which the controller cannot see.
func (r *reader) fold(control *controller.Controller, seq int) {
	for next := control.State().Seq + 1; next <= seq && !r.rejected; next++ {
		r.rejected = r.mismatch != nil && next == r.mismatch.Seq || control.Apply(r.history.Events()[next-1].Data) != nil
		if !r.rejected && control.State().Move.On != "" {
			r.moves++
		}
	}
}

func (r *reader) simulated() bool { return r.view.Origin == events.OriginRecorded }

func (r *reader) fact(name string, value any) {
	if printed := fmt.Sprint(value); printed != "" {
		r.step.Facts = append(r.step.Facts, fact{name, text(printed)})
	}
}

func (r *reader) took(d time.Duration) {
	r.step.Took, r.step.Millis = span(d), max(0, d.Milliseconds())
}

func (r *reader) badge(word string, colour tone) { r.step.Badge, r.step.Tone = text(word), colour }

func (r *reader) tool() {
	r.step.Inner, r.step.Title, r.step.Tool = true, firstLine(r.point.Label), "approximate"
	if r.point.Exact {
		r.step.Tool = "exact"
	}
	if call, ok := r.transcript().calls[r.point.Call]; ok {
		if call[0].Tone == bad {
			r.badge(string(call[0].Note), bad)
		}
		// Calls were cut to size before they were escaped, which can make them six times as long.
		if r.pool.left < r.pool.size/8 {
			call = []block{{Kind: gap, body: body{Cut: "the call and its output"}}}
		}
		r.list("Tool call", call...)
	} else if r.step.Title != text(r.point.Label) {
		r.list("Label", r.code("", r.point.Label))
	}
	r.changes("Changes", r.history.Since(r.point))
}

func (r *reader) overview(skipped int) {
	view, end := r.view, r.timeline[len(r.timeline)-1]
	r.point, r.step = end, step{At: "overview", Title: "Overview"}
	r.fact("Events", grouped(end.Seq))
	r.fact("Tool steps", grouped(len(r.timeline)-end.Seq))
	r.usage(view.Usage)
	r.fact("Digest", r.history.Digest())
	r.fact("Made from", r.history.Events()[0].Data.(*events.RunCreated).Origin.Recording)
	if view.ReplayResult != nil {
		r.fact("The original ended as", view.ReplayResult.RecordedVerdict)
	}
	r.refusal(view.Refusal)
	if skipped > 0 {
		r.addProse("A long run", fmt.Sprintf("This page leaves out %s steps in the middle. `autocode journal log SOURCE` lists them.", grouped(skipped)))
	}
	r.needs(view.Needs)
	r.point = r.timeline[0]
	r.addProse("Brief", view.Brief)
	// These parts belong to no one event.
	r.point = engine.Point{Source: end.Source}
	r.addProse("Result", view.Result)
	r.list("Open findings", r.findings(view.Findings)...)
	var results []block
	for _, result := range view.Checks {
		results = append(results, r.result(result, body{}))
	}
	r.list("Last checks", results...)
	r.plan(view.Plan)
	r.point = end
	r.changes("All changes", r.timeline[0])
}
