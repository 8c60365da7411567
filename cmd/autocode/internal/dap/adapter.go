package dap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-dap"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// Launch holds the arguments of the editor's launch request.
type Launch struct {
	// Source is a SOURCE or a POSITION, as the commands take them. It may be empty.
	Source string `json:"source"`
	// Dir is the project's folder, if the editor starts the adapter somewhere else.
	Dir string `json:"cwd"`
}

// Target is what a launch opened. The adapter closes it.
type Target struct {
	History  *engine.History
	Debugger *engine.Debugger
	// InProject turns a path on this machine into one that is relative to the project.
	InProject func(path string) (string, error)
}

// Serve answers one editor until it disconnects or its input ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, open func(context.Context, Launch) (*Target, error)) (err error) {
	a := &adapter{connection: connection{out: out}, open: open, groups: map[string][]int{}, lineBase: 1, columnBase: 1}
	defer func() { err = errors.Join(err, a.close()) }()
	work, endWork := context.WithCancel(ctx)
	defer endWork()
	queue := make(chan request, 1024)
	go a.read(in, queue, endWork)
	for a.failure == nil {
		select {
		case <-ctx.Done():
			return nil
		case r, more := <-queue:
			if !more {
				return nil
			}
			a.handle(work, r)
		}
	}
	return a.failure
}

type adapter struct {
	connection
	open func(context.Context, Launch) (*Target, error)
	// Target is nil before the launch and after the end.
	*Target
	turns map[string]engine.Turn
	// lineBase and columnBase are 0 or 1: the editor's number for the first.
	lineBase, columnBase int

	// stop is where the last move ended, and byCall says that it went by calls and not by whole turns.
	stop   engine.Stop
	byCall bool
	// groups holds the ids of the breakpoints that each request to set some replaces.
	groups map[string][]int
	// documents and scopes are what the editor's references stand for, from 1. Scopes last until the next move.
	documents []document
	scopes    [][]variable
	// then follows the response to the current request.
	then func()
}

func (a *adapter) close() error {
	target := a.Target
	if a.Target = nil; target == nil {
		return nil
	}
	return errors.Join(target.Debugger.Close(), target.History.Close())
}

func (a *adapter) handle(ctx context.Context, r request) {
	ctx, done := a.begin(ctx, r)
	defer done()
	a.then = nil
	body, err := a.answer(ctx, r)
	if a.respond(r, body, err); a.then != nil {
		a.then()
	}
}

// A handler answers a request with the body of its response.
type handler func(a *adapter, ctx context.Context, arguments json.RawMessage) (any, error)

// taking makes a handler from a method that takes decoded arguments.
func taking[Arguments any](method func(*adapter, context.Context, Arguments) (any, error)) handler {
	return func(a *adapter, ctx context.Context, encoded json.RawMessage) (any, error) {
		var arguments Arguments
		if len(encoded) > 0 {
			if err := json.Unmarshal(encoded, &arguments); err != nil {
				return nil, fmt.Errorf("the request's arguments are malformed: %w", err)
			}
		}
		return method(a, ctx, arguments)
	}
}

var (
	// anyTime are the requests that need no launch before them.
	anyTime = map[string]handler{
		"initialize": taking((*adapter).initialize), "launch": taking((*adapter).launch),
		"disconnect": taking((*adapter).end), "terminate": taking((*adapter).end),
		"threads": taking((*adapter).threads), "cancel": taking((*adapter).alreadyDone), "pause": taking((*adapter).alreadyDone),
	}
	afterLaunch = map[string]handler{
		"setBreakpoints": taking((*adapter).setLines), "setFunctionBreakpoints": taking((*adapter).setStages),
		"setExceptionBreakpoints": taking((*adapter).setFilters), "configurationDone": taking((*adapter).start),
		"next": taking((*adapter).next), "stepIn": taking((*adapter).stepIn), "stepOut": taking((*adapter).stepOut),
		"stepBack": taking((*adapter).stepBack), "continue": taking((*adapter).forwards), "reverseContinue": taking((*adapter).backwards),
		"stackTrace": taking((*adapter).stackTrace), "source": taking((*adapter).source), "exceptionInfo": taking((*adapter).exceptionInfo),
		"scopes": taking((*adapter).listScopes), "variables": taking((*adapter).listVariables), "evaluate": taking((*adapter).evaluate),
	}
)

func (a *adapter) answer(ctx context.Context, r request) (any, error) {
	switch {
	case r.malformed != nil:
		return nil, fmt.Errorf("the message is malformed: %w", r.malformed)
	case anyTime[r.Command] != nil:
		return anyTime[r.Command](a, ctx, r.Arguments)
	case afterLaunch[r.Command] == nil:
		return nil, fmt.Errorf("the request %q is not supported", r.Command)
	case a.Target == nil:
		return nil, fmt.Errorf("%s needs a launch before it", r.Command)
	}
	return afterLaunch[r.Command](a, ctx, r.Arguments)
}

// alreadyDone answers a request that the connection acted on as soon as it arrived.
func (*adapter) alreadyDone(context.Context, dap.CancelArguments) (any, error) { return nil, nil }

// numbering has the two arguments of initialize that count as true when they are absent.
type numbering struct {
	LinesStartAt1, ColumnsStartAt1 *bool
}

func (a *adapter) initialize(_ context.Context, editor numbering) (any, error) {
	base := func(startsAt1 *bool) int {
		if startsAt1 != nil && !*startsAt1 {
			return 0
		}
		return 1
	}
	a.lineBase, a.columnBase = base(editor.LinesStartAt1), base(editor.ColumnsStartAt1)
	return dap.Capabilities{
		SupportsConfigurationDoneRequest: true, SupportsStepBack: true, SupportsFunctionBreakpoints: true, SupportsCancelRequest: true,
		SupportsExceptionInfoRequest: true, SupportsTerminateRequest: true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{{Filter: string(engine.BreakFail), Label: "Failed checks", Default: true}},
	}, nil
}

func (a *adapter) launch(ctx context.Context, launch Launch) (_ any, err error) {
	if a.Target != nil {
		return nil, errors.New("a history is open already; start another adapter for a second one")
	}
	if a.Target, err = a.open(ctx, launch); err != nil {
		return nil, err
	}
	turns, err := a.History.Turns(ctx)
	if err != nil {
		return nil, errors.Join(err, a.close())
	}
	a.turns, a.stop = map[string]engine.Turn{}, engine.Stop{Point: a.Debugger.Point()}
	for _, turn := range turns {
		a.turns[turn.Position.At] = turn
	}
	a.then = func() {
		a.tell("The console runs shell commands in " + a.Debugger.Workspace() + ". Each move discards their changes.")
		a.event("initialized", nil)
	}
	return nil, nil
}

func (a *adapter) end(context.Context, struct{}) (any, error) {
	if a.Target != nil {
		a.then = func() { a.event("terminated", nil) }
	}
	return nil, a.close()
}

// thread is the id of the only one.
const thread = 1

func (a *adapter) threads(context.Context, struct{}) (any, error) {
	return dap.ThreadsResponseBody{Threads: []dap.Thread{{Id: thread, Name: "history"}}}, nil
}

// tell prints in the editor's console.
func (a *adapter) tell(text string) {
	a.event("output", dap.OutputEventBody{Category: "console", Output: printable(text) + "\n"})
}

// printable spells out the control characters of recorded text, on which an editor's console would act.
func printable(text string) string { return string(term.Block("", text)) }

func oneLine(text string) string {
	return string(term.Fit(strings.Join(strings.Fields(text), " "), 100))
}
