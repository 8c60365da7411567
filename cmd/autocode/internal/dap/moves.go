package dap

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/go-dap"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
)

// movement has the one argument that all moves take, so that a malformed one is noticed.
type movement struct{ ThreadID int }

func (a *adapter) start(context.Context, struct{}) (any, error) {
	a.then = func() { a.stopped("entry") }
	return nil, nil
}

// next goes over a whole turn from its start, and from call to call inside one.
func (a *adapter) next(ctx context.Context, _ movement) (any, error) {
	return nil, a.step(ctx, 1, a.stop.Tool > 0)
}

func (a *adapter) stepIn(ctx context.Context, _ movement) (any, error) {
	return nil, a.step(ctx, 1, true)
}

func (a *adapter) stepOut(ctx context.Context, _ movement) (any, error) {
	return nil, a.step(ctx, 1, false)
}

// stepBack takes a step of the last one's size, so that it reverses it.
func (a *adapter) stepBack(ctx context.Context, _ movement) (any, error) {
	return nil, a.step(ctx, -1, a.byCall || a.stop.Tool > 0)
}

func (a *adapter) forwards(ctx context.Context, _ movement) (any, error) {
	return dap.ContinueResponseBody{AllThreadsContinued: true}, a.moved(a.Debugger.Continue(ctx))
}

func (a *adapter) backwards(ctx context.Context, _ movement) (any, error) {
	return nil, a.moved(a.Debugger.ReverseContinue(ctx))
}

func (a *adapter) step(ctx context.Context, by int, byCall bool) error {
	move := a.Debugger.Step
	if byCall {
		move = a.Debugger.StepTool
	}
	err := a.moved(move(ctx, by))
	a.byCall = byCall
	return err
}

// moved reports a move's end. The last point is a stop like any other, so that the person can go back from it.
func (a *adapter) moved(stop engine.Stop, err error) error {
	reason := "step"
	if errors.Is(err, context.Canceled) {
		reason, err = "pause", nil
	}
	// An editor takes the thread to be running until it is told of a stop, even if the move failed.
	a.stop, a.scopes, a.byCall, a.then = stop, nil, false, func() { a.stopped(reason) }
	return err
}

func (a *adapter) stopped(reason string) {
	body := dap.StoppedEventBody{Reason: reason, ThreadId: thread, AllThreadsStopped: true}
	switch stop := a.stop; {
	case stop.Refusal != nil:
		body.Reason, body.Description, body.Text = "exception", printable(stop.Refusal.Headline()), refusal.Code
		a.tell(explain(stop.Refusal))
	case stop.Breakpoint != 0:
		body.Reason, body.HitBreakpointIds = "breakpoint", []int{stop.Breakpoint}
	case stop.Seq == len(a.History.Events()) && stop.Tool == 0:
		body.Description = "At the end"
		a.tell("This is the last event.")
	}
	a.event("stopped", body)
}

// explain leaves out the hint, which would only point to the debugger.
func explain(refused *refusal.Refusal) string {
	bare := *refused
	bare.Hint = ""
	return bare.Error()
}

func (a *adapter) exceptionInfo(context.Context, movement) (any, error) {
	refused := a.stop.Refusal
	if refused == nil {
		return nil, fmt.Errorf("nothing is refused at %s", a.stop.Point)
	}
	text := printable(explain(refused))
	return dap.ExceptionInfoResponseBody{
		ExceptionId: refusal.Code, Description: text, BreakMode: "always",
		Details: &dap.ExceptionDetails{TypeName: string(refused.Reason), Message: printable(refused.Message)},
	}, nil
}
