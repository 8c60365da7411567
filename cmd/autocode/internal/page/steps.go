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

// A step is a point of the timeline, or one of the two views that come before them: the overview and the whole change.
type step struct {
	At       text `json:"at"`
	Dispatch text `json:"dispatch,omitzero"`
	// Original is the position that a step of a range has in its own session.
	Original text `json:"original,omitzero"`
	// Inner is set for a tool step and for a dispatch's end, which the timeline puts under its start.
	Inner bool `json:"inner,omitzero"`
	// Tool is "exact" or "approximate" for a tool step.
	Tool  string `json:"tool,omitzero"`
	Title text   `json:"title"`
	Badge text   `json:"badge,omitzero"`
	Tone  tone   `json:"tone,omitzero"`
	// Round is set for a round of checks, and Outside for a change that no call of the agent made.
	Round   bool `json:"round,omitzero"`
	Outside bool `json:"outside,omitzero"`
	// Undone is set for a call or a turn whose changes have been taken back.
	Undone bool `json:"undone,omitzero"`
	// Took is the length of the stage that the step begins.
	Took string `json:"took,omitzero"`
	// Files counts those that changed since the step before, and Touched numbers the first of them.
	Files   int   `json:"files,omitzero"`
	Touched []int `json:"touched,omitempty"`
	// Doubtful numbers those that someone else may have changed.
	Doubtful []int `json:"doubtful,omitempty"`
	// Reverted numbers those that an undo, a redo or a restore wrote.
	Reverted []int `json:"reverted,omitempty"`
	// Tests numbers those of the whole change that are tests, fixtures, test settings or check scripts.
	Tests []int `json:"tests,omitempty"`
	// Renamed numbers the old and the new path of those that were renamed, and Unlisted says that Touched lacks some.
	Renamed  [][2]int `json:"renamed,omitempty"`
	Unlisted bool     `json:"unlisted,omitzero"`
	// Phase is where the controller stands after the step, and From where it stood if the step moved it.
	Phase controller.Phase `json:"phase,omitzero"`
	From  controller.Phase `json:"from,omitzero"`
	// Skipped counts the steps just before this one that the page leaves out.
	Skipped int `json:"skipped,omitzero"`
	// Agent is set at the start of a dispatch, and Commits in the overview of a range.
	Agent    text      `json:"agent,omitzero"`
	Commits  []commit  `json:"commits,omitempty"`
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
	mismatch    *refusal.Refusal
	notCurrent  string
	pool        *pool
	censor      engine.Censor
	highlighter *highlighter
	// secretLines holds those of each file version that was looked at, and masked the paths that had any.
	secretLines map[events.Ref]map[string]bool
	masked      map[string]bool
	undoing
	// doubtful holds the paths of the step that someone else may have changed.
	doubtful map[string]bool
	// changedTests counts those of the whole change.
	changedTests int
	// notes are those of the latest dispatch.
	notes events.Notes
	// state is the controller's, after the events that it accepts.
	state          controller.State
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
	shown := r.timeline
	if r.commitRange() != nil {
		shown = r.withoutRouteChanges(shown)
	}
	skipped := max(0, len(shown)-most)
	if skipped > 0 {
		shown = slices.Concat(shown[:most/2], shown[most/2+skipped:])
	}
	r.pool.allow(1, 8)
	r.overview(skipped)
	steps = append(steps, r.step)
	r.pool.allow(1, 8)
	r.wholeChange()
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
		if r.doubtful = nil; n == most/2 {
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
		r.markOriginal()
		r.fact("Tree", point.Source.Short())
		steps = append(steps, r.step)
	}
	r.state = control.State()
	steps[0].Phase = r.state.Phase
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

func (r *reader) created() *events.RunCreated { return r.history.Events()[0].Data.(*events.RunCreated) }

func (r *reader) simulated() bool { return r.view.Origin == events.OriginRecorded }

func (r *reader) session() bool { return r.view.Workflow == events.WorkflowSession }

// fail keeps the first failure to read. The later ones only follow from it.
func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// parts are those of the point's event. Asking for a tool step's would read the whole transcript again at each.
func (r *reader) parts() engine.Parts {
	parts, err := r.history.Parts(engine.Point{Seq: r.point.Seq, Dispatch: r.point.Dispatch})
	r.fail(err)
	return parts
}

func (r *reader) fact(name string, value any) {
	if printed := fmt.Sprint(value); printed != "" {
		r.step.Facts = append(r.step.Facts, fact{name, text(r.censor.Text(printed))})
	}
}

func (r *reader) took(d time.Duration) { r.step.Took = span(d) }

func (r *reader) badge(word string, colour tone) { r.step.Badge, r.step.Tone = text(word), colour }
