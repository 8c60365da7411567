package debug

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Debugger steps the real controller through a history, forwards and backwards,
// with a scratch workspace that follows. It runs none of the history's commands unless told to.
type Debugger struct {
	scratch  *scratch
	timeline []history.Point
	at       int

	// control has been fed as far as anyone has stepped. frames[n] is what it said after event n+1.
	control *controller.Controller
	frames  []frame

	breakpoints []Breakpoint
	lastID      int
	// lines holds, for each breakpoint on a line, the indexes of the points that changed it.
	lines map[int]map[int]Line
}

type frame struct {
	state   controller.State
	request controller.Request
}

// Stop is where a move ended, and why if it ended early.
type Stop struct {
	history.Point
	// Refusal is the mismatch that the next event would be, or the one that this event records.
	Refusal *refusal.Refusal
	// Breakpoint is the id of the one that was hit, or 0.
	Breakpoint int
	// Line is where the line of that breakpoint is at this point, if it is one on a line.
	Line Line
}

// New verifies a history and starts a debugger just after its first event.
// The history must stay open until the debugger is closed.
func New(ctx context.Context, h *history.History, supplies replay.Supplies, host caller.Host) (*Debugger, error) {
	timeline, err := h.Timeline()
	if err != nil {
		return nil, err
	}
	d := &Debugger{timeline: timeline, control: controller.New(), lines: map[int]map[int]Line{}}
	if d.scratch, err = newScratch(ctx, h, supplies, host); err != nil {
		return nil, err
	}
	if err := d.feed(1); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close deletes the scratch workspace.
func (d *Debugger) Close() error { return d.scratch.close() }

// Workspace is the scratch folder that holds the tree of the current point.
func (d *Debugger) Workspace() string { return d.scratch.Root }

// Point is where the debugger stands.
func (d *Debugger) Point() history.Point { return d.timeline[d.at] }

// State is the controller's state here.
func (d *Debugger) State() controller.State { return d.frames[d.Point().Seq-1].state }

// Request is what the controller asks for here.
func (d *Debugger) Request() controller.Request { return d.frames[d.Point().Seq-1].request }

// feed has the controller consume the events up to seq.
func (d *Debugger) feed(seq int) error {
	h := d.scratch.history
	for len(d.frames) < seq {
		data := h.Events()[len(d.frames)].Data
		if err := history.Admit(h.Store(), d.control, d.control.State(), data); err != nil {
			return err
		}
		if err := d.control.Apply(data); err != nil {
			return err
		}
		d.frames = append(d.frames, frame{d.control.State(), d.control.Next()})
	}
	return nil
}

// travel goes point by point in a direction until arrived says so, a mismatch is next or the timeline ends.
func (d *Debugger) travel(ctx context.Context, direction int, arrived func(index int) (bool, error)) (stop Stop, err error) {
	at := d.at
	for done := false; !done && at+direction >= 0; {
		if at+direction == len(d.timeline) {
			if d.scratch.history.Recording() != nil {
				stop.Refusal = refusal.As(d.control.End())
			}
			break
		}
		err := errors.Join(ctx.Err(), d.feed(d.timeline[at+direction].Seq))
		if stop.Refusal = refusal.As(err); stop.Refusal != nil {
			break
		} else if err != nil {
			return Stop{Point: d.Point()}, err
		}
		at += direction
		if done, err = arrived(at); err != nil {
			return Stop{Point: d.Point()}, err
		}
	}
	return d.settle(ctx, at, stop)
}

func (d *Debugger) settle(ctx context.Context, at int, stop Stop) (Stop, error) {
	if err := d.scratch.hold(ctx, d.timeline[at]); err != nil {
		return Stop{Point: d.Point()}, err
	}
	d.at, stop.Point = at, d.timeline[at]
	if stop.Refusal == nil {
		stop.Refusal = d.State().Refusal
	}
	return stop, nil
}

// count moves by n of the points that counts accepts, backwards if n is negative.
func (d *Debugger) count(ctx context.Context, n int, counts func(history.Point) bool) (Stop, error) {
	if n == 0 {
		return d.settle(ctx, d.at, Stop{})
	}
	direction := max(-1, min(1, n))
	return d.travel(ctx, direction, func(index int) (bool, error) {
		if counts(d.timeline[index]) {
			n -= direction
		}
		return n == 0, nil
	})
}

// Step moves by n events, backwards if n is negative. Like every move it discards
// what commands changed in the source, and leaves ignored files.
func (d *Debugger) Step(ctx context.Context, n int) (Stop, error) {
	return d.count(ctx, n, func(point history.Point) bool { return point.Tool == 0 })
}

// StepTool moves by n points, so it stops at tool steps as well as at events.
func (d *Debugger) StepTool(ctx context.Context, n int) (Stop, error) {
	return d.count(ctx, n, func(history.Point) bool { return true })
}

// Goto moves to a position, as [history.History.Locate] reads it. It may have the history's own name in front.
func (d *Debugger) Goto(ctx context.Context, at string) (Stop, error) {
	if position := history.ParsePosition(at); position.Run == filepath.Base(d.scratch.history.Dir) {
		at = position.At
	}
	index, err := d.scratch.history.IndexOf(at)
	if err != nil {
		return Stop{Point: d.Point()}, err
	}
	return d.StepTool(ctx, index-d.at)
}

// Continue runs forwards to a breakpoint, a mismatch or the end.
func (d *Debugger) Continue(ctx context.Context) (Stop, error) { return d.run(ctx, 1) }

// ReverseContinue runs backwards to a breakpoint or the start.
func (d *Debugger) ReverseContinue(ctx context.Context) (Stop, error) { return d.run(ctx, -1) }

func (d *Debugger) run(ctx context.Context, direction int) (Stop, error) {
	var hit int
	stop, err := d.travel(ctx, direction, func(index int) (_ bool, err error) {
		hit, err = d.hit(index)
		return hit != 0, err
	})
	stop.Breakpoint, stop.Line = hit, d.lines[hit][d.at]
	return stop, err
}

// Commands lists what [Debugger.Checks] would run here.
func (d *Debugger) Commands() []string {
	var commands []string
	for _, check := range d.State().DueChecks() {
		commands = append(commands, check.Command)
	}
	if len(commands) > 0 {
		commands = slices.Concat([]string{dependencies.PathCommand(d.scratch.noted.Dependencies)}, d.scratch.setupCommands(), commands)
	}
	return slices.DeleteFunc(slices.Compact(commands), func(command string) bool { return command == "" })
}

// Outcome is a fresh check's result, with the end of its output.
type Outcome struct {
	events.Result
	Output string `json:"output"`
}

// Checks runs the set-up and the checks that are due, on the source as it is now, from a clean start where the rules have one.
// They prove nothing about the history.
func (d *Debugger) Checks(ctx context.Context) (outcomes []Outcome, err error) {
	state := d.State()
	if len(state.DueChecks()) == 0 {
		return nil, nil
	}
	if state.Source, err = d.scratch.Tree.Capture(ctx, d.Point().Source); err != nil {
		return nil, err
	}
	summary, _, err := d.scratch.fresh.Run(ctx, d.scratch.round(state), events.Scope{}, nil)
	if err != nil {
		return nil, err
	}
	for _, receipt := range summary.Receipts {
		output, err := evidence.Tail(d.scratch.Store, receipt.Output, 64<<10)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, Outcome{receipt.Result, output})
	}
	return outcomes, nil
}

// Run runs a shell command in the workspace, without the environment's secrets, and returns its exit status.
func (d *Debugger) Run(ctx context.Context, command string, output io.Writer) (int, error) {
	exit, err := d.scratch.start(ctx, d.scratch.spec(process.Script(command), output))
	return exit.Code, err
}
