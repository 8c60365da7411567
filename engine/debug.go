package engine

import (
	"context"
	"io"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/tools/debug"
	"github.com/autocode/autocode/events"
)

// Debugger steps the real controller through a history, forwards and backwards,
// with a scratch workspace that follows. It runs none of the history's commands unless told to.
type Debugger struct{ inner *debug.Debugger }

// Stop is where a move ended, and why if it ended early.
type Stop = debug.Stop

// Debug verifies a history and starts a debugger just after its first event.
// The history must stay open until the debugger is closed.
func Debug(ctx context.Context, history *History, supplies Supplies, host Host) (*Debugger, error) {
	inner, err := debug.New(ctx, history.inner, supplies, host)
	if err != nil {
		return nil, err
	}
	return &Debugger{inner}, nil
}

// Close deletes the scratch workspace.
func (d *Debugger) Close() error { return d.inner.Close() }

// Workspace is the scratch folder that holds the tree of the current point.
func (d *Debugger) Workspace() string { return d.inner.Workspace() }

// Point is where the debugger stands.
func (d *Debugger) Point() Point { return d.inner.Point() }

// State is the controller's state here.
func (d *Debugger) State() controller.State { return d.inner.State() }

// Request is what the controller asks for here.
func (d *Debugger) Request() controller.Request { return d.inner.Request() }

// Step moves by n events, backwards if n is negative. Like every move it discards
// what commands changed in the source, and leaves ignored files.
func (d *Debugger) Step(ctx context.Context, n int) (Stop, error) {
	return d.inner.Step(ctx, n)
}

// StepTool moves by n points, so it stops at tool steps as well as at events.
func (d *Debugger) StepTool(ctx context.Context, n int) (Stop, error) {
	return d.inner.StepTool(ctx, n)
}

// Goto moves to a position, as [History.Locate] reads it.
func (d *Debugger) Goto(ctx context.Context, at string) (Stop, error) {
	return d.inner.Goto(ctx, at)
}

// Continue runs forwards to a breakpoint, a mismatch or the end.
func (d *Debugger) Continue(ctx context.Context) (Stop, error) { return d.inner.Continue(ctx) }

// ReverseContinue runs backwards to a breakpoint or the start.
func (d *Debugger) ReverseContinue(ctx context.Context) (Stop, error) {
	return d.inner.ReverseContinue(ctx)
}

// Commands lists what [Debugger.Checks] would run here.
func (d *Debugger) Commands() []string { return d.inner.Commands() }

// Outcome is a fresh check's result, with the end of its output.
type Outcome = debug.Outcome

// Checks runs the set-up and the checks that are due, on the workspace as it is now. They prove nothing about the history.
func (d *Debugger) Checks(ctx context.Context) ([]Outcome, error) {
	return d.inner.Checks(ctx)
}

// Run runs a shell command in the workspace, without the environment's secrets, and returns its exit status.
func (d *Debugger) Run(ctx context.Context, command string, output io.Writer) (int, error) {
	return d.inner.Run(ctx, command, output)
}

// BreakOn is what a breakpoint waits for.
type BreakOn = debug.BreakOn

// The kinds of breakpoint.
const (
	// BreakStage stops after a dispatch of the stage in Value starts.
	BreakStage = debug.BreakStage
	// BreakPath stops at the event or tool step that changes a path matching the glob in Value.
	BreakPath = debug.BreakPath
	// BreakLine stops at the steps that change the line in Value, which is PATH:N in the file's last version.
	BreakLine = debug.BreakLine
	// BreakFail stops after checks fail.
	BreakFail = debug.BreakFail
)

// Breakpoint is a reason for [Debugger.Continue] to stop, in either direction.
type Breakpoint = debug.Breakpoint

// Break adds a breakpoint. Ids count from 1 and are never used twice.
func (d *Debugger) Break(on BreakOn, value string) (Breakpoint, error) {
	return d.inner.Break(on, value)
}

// Line is a line of a file. Its number counts from 1.
type Line = debug.Line

// BreakAtLine adds a breakpoint on the steps that changed a line, wherever it was then, also under another file
// name. The number counts in content, which is the file as the person sees it. A line that no step changed is an error.
func (d *Debugger) BreakAtLine(ctx context.Context, line Line, content []byte) (Breakpoint, error) {
	return d.inner.BreakAtLine(ctx, line, content)
}

// Breakpoints lists the breakpoints.
func (d *Debugger) Breakpoints() []Breakpoint { return d.inner.Breakpoints() }

// Delete removes a breakpoint.
func (d *Debugger) Delete(id int) error { return d.inner.Delete(id) }

// ParseStage reads the name of a stage, and suggests the right one for a misspelt one.
func ParseStage(name string) (events.Stage, error) { return debug.ParseStage(name) }

// Trial is what a command said of one tree.
type Trial = debug.Trial

// The results of a trial.
const (
	TrialGood = debug.TrialGood
	// TrialBad is any exit status but 0 and 125, or the run's check timeout.
	TrialBad = debug.TrialBad
	// TrialSkip is exit status 125, or a set-up that failed on this tree.
	TrialSkip = debug.TrialSkip
)

// BisectOptions say what to try on a history's trees.
type BisectOptions = debug.BisectOptions

// Bisection is where a command began to fail.
type Bisection = debug.Bisection

// Bisect finds the event or tool step of one history at which a command began to fail. If the command breaks more than once, it finds one of the breaks.
func Bisect(ctx context.Context, from *History, options BisectOptions, host Host) (Bisection, error) {
	return debug.Bisect(ctx, from.inner, options, host)
}

// BisectSessions is [Bisect] that also goes through the other sessions of a session's worktree, as far back as it takes for the
// command to pass. If the answer is among those, its points lie in joined, which the caller closes. See [History.Original].
func BisectSessions(ctx context.Context, from *History, options BisectOptions, host Host) (_ Bisection, joined *History, err error) {
	found, inner, err := debug.BisectSessions(ctx, from.inner, options, host)
	if inner != nil {
		joined = &History{inner: inner}
	}
	return found, joined, err
}
