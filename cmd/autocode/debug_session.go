package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A debugSession is the front end of one debugger.
type debugSession struct {
	*app
	history  *engine.History
	debugger *engine.Debugger
	// supplies say how the recording's commands run, and whether they may without asking.
	supplies *supplyFlags
	// quitting is set by the command quit.
	quitting bool
}

// A reply is the one line that a command prints under --json. For people, the command prints as it goes.
type reply struct {
	pointJSON
	Workspace   string              `json:"workspace"`
	Refusal     *codedRefusal       `json:"refusal,omitempty"`
	Error       string              `json:"error,omitempty"`
	Breakpoint  int                 `json:"breakpoint,omitempty"`
	Breakpoints []engine.Breakpoint `json:"breakpoints,omitzero"`
	// Value is what `print` or `help` printed.
	Value    any              `json:"value,omitempty"`
	Verdict  events.Verdict   `json:"verdict,omitempty"`
	Checks   []engine.Outcome `json:"checks,omitzero"`
	ExitCode *int             `json:"exit_code,omitempty"`
	Output   string           `json:"output,omitempty"`

	// line takes the members that are too large to hold here, as a command reads them. The others follow when it ends.
	line *jsonObject
}

// A verb is one of the debugger's commands.
type verb struct {
	name, short, args, does string
	act                     func(s *debugSession, ctx context.Context, argument string, r *reply) error
	// options are the arguments that completion offers.
	options func(*debugSession) []string
}

func verbs() []verb {
	byEvent, byTool := (*engine.Debugger).Step, (*engine.Debugger).StepTool
	return []verb{
		{"step", "s", "[N]", "move forwards by events", moveByCount(byEvent, 1), nil},
		{"back", "", "[N]", "move backwards by events", moveByCount(byEvent, -1), nil},
		{"stepi", "si", "[N]", "move forwards by tool steps and events", moveByCount(byTool, 1), nil},
		{"backi", "bi", "[N]", "move backwards by tool steps and events", moveByCount(byTool, -1), nil},
		{"goto", "g", "AT", "move to an event (14), build#2, build#2.7 or end", (*debugSession).goTo, (*debugSession).positions},
		{"break", "b", "stage NAME | path GLOB | fail", "stop after a dispatch starts, a path changes, or checks fail", (*debugSession).addBreak, breakOptions},
		{"breaks", "", "", "list the breakpoints", (*debugSession).listBreaks, nil},
		{"delete", "", "N", "delete a breakpoint", (*debugSession).deleteBreak, nil},
		{"continue", "c", "", "run forwards to a breakpoint, a mismatch or the end", moveUntilStop((*engine.Debugger).Continue), nil},
		{"rcontinue", "rc", "", "run backwards to a breakpoint or the start", moveUntilStop((*engine.Debugger).ReverseContinue), nil},
		{"print", "p", strings.Join(printable, " | "), "look", (*debugSession).print, func(*debugSession) []string { return printable }},
		{"diff", "d", "", "show what this event or tool step changed", (*debugSession).diff, nil},
		{"checks", "", "", "run the checks that are due, in the workspace", (*debugSession).checks, nil},
		{"!", "", "COMMAND", "run any command there; a move discards its changes", (*debugSession).shell, nil},
		{"help", "h", "", "list the commands", (*debugSession).help, nil},
		{"quit", "q", "", "leave, and delete the workspace", func(s *debugSession, _ context.Context, _ string, _ *reply) error { s.quitting = true; return nil }, nil},
	}
}

// parseLine finds a line's verb and argument. A blank line or a comment has no verb.
func parseLine(line string) (found *verb, argument string, err error) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
	if line == "" || line[0] == '#' {
		return nil, "", nil
	}
	name := strings.Fields(line)[0]
	if line[0] == '!' {
		name = "!"
	}
	argument = strings.TrimSpace(line[len(name):])
	var names []string
	for _, v := range verbs() {
		if v.name != name && v.short != name {
			names = append(names, v.name)
		} else if optional := strings.HasPrefix(v.args, "["); !optional && (argument == "") != (v.args == "") {
			return nil, "", fmt.Errorf("the form is: %s", strings.TrimSpace(v.name+" "+v.args))
		} else {
			return &v, argument, nil
		}
	}
	return nil, "", fmt.Errorf("unknown command %q%s", name, cmp.Or(suggestion(name, names), "; `help` lists them"))
}

// perform carries out one line. A command that fails is reported, and the session goes on.
func (s *debugSession) perform(ctx context.Context, line string) {
	r := reply{line: newJSONLine(s.Out)}
	found, argument, err := parseLine(line)
	if found == nil && err == nil {
		return
	} else if err == nil {
		err = found.act(s, ctx, argument, &r)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		r.Error, r.Refusal = err.Error(), refusalJSON(refusal.As(err))
	}
	r.pointJSON, r.Workspace = pointToJSON(s.debugger.Point()), s.debugger.Workspace()
	if s.Status(nil); s.json {
		_ = errors.Join(r.line.fields(r), r.line.endLine()) // The stream keeps a failure to write, which ends the session.
	} else if err != nil {
		s.Err.Printf("%s\n", term.Block("", err.Error()))
	}
}

// printForPeople prints for people only.
func (s *debugSession) printForPeople(format string, args ...any) {
	if !s.json {
		s.Out.Printf(format, args...)
	}
}

// moveByCount is the verb that moves so many steps in a direction, which is 1 or -1.
func moveByCount(move func(*engine.Debugger, context.Context, int) (engine.Stop, error), direction int) func(*debugSession, context.Context, string, *reply) error {
	return func(s *debugSession, ctx context.Context, argument string, r *reply) error {
		count, err := parseAtLeast(0)(cmp.Or(argument, "1"))
		if err != nil {
			return fmt.Errorf("%q is no count: %w", argument, err)
		}
		stop, err := move(s.debugger, ctx, direction*count)
		return s.reportStop(stop, err, r)
	}
}

// moveUntilStop is the verb that runs to a breakpoint or an end.
func moveUntilStop(move func(*engine.Debugger, context.Context) (engine.Stop, error)) func(*debugSession, context.Context, string, *reply) error {
	return func(s *debugSession, ctx context.Context, _ string, r *reply) error {
		stop, err := move(s.debugger, ctx)
		return s.reportStop(stop, err, r)
	}
}

func (s *debugSession) goTo(ctx context.Context, at string, r *reply) error {
	stop, err := s.debugger.Goto(ctx, at)
	return s.reportStop(stop, err, r)
}

// reportStop tells where a move ended, and why.
func (s *debugSession) reportStop(stop engine.Stop, err error, r *reply) error {
	if err != nil {
		return err
	}
	r.Breakpoint, r.Refusal = stop.Breakpoint, refusalJSON(stop.Refusal)
	if stop.Breakpoint != 0 {
		s.printForPeople("Breakpoint %d\n", stop.Breakpoint)
	}
	s.printForPeople("%s\n", term.Fit(s.history.Describe(stop.Point), s.Out.Width()))
	if stop.Seq == len(s.history.Events()) && stop.Tool == 0 && stop.Refusal == nil {
		s.printForPeople("This is the last event.\n")
	}
	if stop.Refusal == nil || s.json {
		return nil
	}
	refused := *stop.Refusal
	refused.Hint = "" // It would only point to the debugger.
	printRefusal(s.Out, &refused)
	if all := s.history.Events(); stop.Seq < len(all) {
		s.printForPeople("  the controller asks for  %s\n  the recording holds      %s\n", s.debugger.Request(), all[stop.Seq])
	}
	return nil
}

func (s *debugSession) positions() []string {
	positions := []string{"end"}
	for _, event := range s.history.Events() {
		if started, ok := event.Data.(*events.DispatchStarted); ok {
			positions = append(positions, string(started.ID()))
		}
	}
	return positions
}

func breakOptions(*debugSession) []string {
	options := []string{"fail", "path "}
	for _, stage := range events.Stages() {
		options = append(options, "stage "+string(stage))
	}
	return options
}

func (s *debugSession) addBreak(_ context.Context, argument string, r *reply) error {
	on, value, _ := strings.Cut(argument, " ")
	added, err := s.debugger.Break(engine.BreakOn(on), strings.TrimSpace(value))
	if err == nil {
		r.Breakpoints = s.debugger.Breakpoints()
		s.printForPeople("Breakpoint %s\n", added)
	}
	return err
}

func (s *debugSession) listBreaks(_ context.Context, _ string, r *reply) error {
	r.Breakpoints = neverNull(s.debugger.Breakpoints())
	for _, breakpoint := range r.Breakpoints {
		s.printForPeople("%s\n", breakpoint)
	}
	if len(r.Breakpoints) == 0 {
		s.printForPeople("No breakpoint is set.\n")
	}
	return nil
}

func (s *debugSession) deleteBreak(ctx context.Context, argument string, r *reply) error {
	id, err := strconv.Atoi(argument)
	if err != nil {
		return fmt.Errorf("%q is not the number of a breakpoint", argument)
	}
	return errors.Join(s.debugger.Delete(id), s.listBreaks(ctx, "", r))
}

func (s *debugSession) help(_ context.Context, _ string, r *reply) error {
	var text strings.Builder
	for _, v := range verbs() {
		form := strings.TrimSpace(v.name + " " + v.args)
		if v.short != "" {
			form += " (" + v.short + ")"
		}
		if len(form) > 16 {
			form += "\n" + strings.Repeat(" ", 16)
		}
		fmt.Fprintf(&text, "%-16s %s\n", form, v.does)
	}
	r.Value = text.String()
	s.printForPeople("%s", term.Safe(text.String()))
	return nil
}
