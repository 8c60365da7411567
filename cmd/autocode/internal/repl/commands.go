package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A reply is the one line that a command prints under --json. For people, the command prints as it goes.
type reply struct {
	ui.PointJSON
	Workspace   string              `json:"workspace"`
	Refusal     *ui.CodedRefusal    `json:"refusal,omitempty"`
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
	line *ui.JSONObject
}

// A verb is one of the debugger's commands.
type verb struct {
	name, short, args, does string
	act                     func(s *Prompt, ctx context.Context, argument string, r *reply) error
	// options are the arguments that completion offers.
	options func(*Prompt) []string
}

func verbs() []verb {
	byEvent, byTool := (*engine.Debugger).Step, (*engine.Debugger).StepTool
	return []verb{
		{"step", "s", "[N]", "move forwards by events", moveByCount(byEvent, 1), nil},
		{"back", "", "[N]", "move backwards by events", moveByCount(byEvent, -1), nil},
		{"stepi", "si", "[N]", "move forwards by tool steps and events", moveByCount(byTool, 1), nil},
		{"backi", "bi", "[N]", "move backwards by tool steps and events", moveByCount(byTool, -1), nil},
		{"goto", "g", "AT", "move to an event (14), build#2, build#2.7 or end", (*Prompt).goTo, (*Prompt).positions},
		{"break", "b", "stage NAME | path GLOB | line PATH:N | fail", "stop after a dispatch starts, a path or line changes, or checks fail", (*Prompt).addBreak, breakOptions},
		{"breaks", "", "", "list the breakpoints", (*Prompt).listBreaks, nil},
		{"delete", "", "N", "delete a breakpoint", (*Prompt).deleteBreak, nil},
		{"continue", "c", "", "run forwards to a breakpoint, a mismatch or the end", moveUntilStop((*engine.Debugger).Continue), nil},
		{"rcontinue", "rc", "", "run backwards to a breakpoint or the start", moveUntilStop((*engine.Debugger).ReverseContinue), nil},
		{"print", "p", strings.Join(printable, " | "), "look", (*Prompt).print, func(*Prompt) []string { return printable }},
		{"diff", "d", "", "show what this event or tool step changed", (*Prompt).diff, nil},
		{"checks", "", "", "run the checks that are due, in the workspace", (*Prompt).checks, nil},
		{"!", "", "COMMAND", "run any command there; a move discards its changes", (*Prompt).shell, nil},
		{"help", "h", "", "list the commands", (*Prompt).help, nil},
		{"quit", "q", "", "leave, and delete the workspace", func(s *Prompt, _ context.Context, _ string, _ *reply) error { s.quitting = true; return nil }, nil},
	}
}

// parseLine finds a line's verb and argument. A blank line or a comment has no verb.
func parseLine(line string) (found *verb, argument string, err error) {
	line, _ = unicode.UTF8BOM.NewDecoder().String(line) // It replaces what it cannot decode.
	line = strings.TrimSpace(line)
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
	return nil, "", fmt.Errorf("unknown command %q%s", name, cmp.Or(ui.Suggestion(name, names), "; `help` lists them"))
}

// perform carries out one line. A command that fails is reported, and the session goes on.
func (s *Prompt) perform(ctx context.Context, line string) {
	r := reply{line: ui.NewJSONLine(s.Out)}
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
		r.Error, r.Refusal = err.Error(), ui.RefusalJSON(refusal.As(err))
	}
	r.PointJSON, r.Workspace = ui.PointToJSON(s.Debugger.Point()), s.Debugger.Workspace()
	if s.Status(nil); s.JSON {
		_ = errors.Join(r.line.Fields(r), r.line.EndLine()) // The stream keeps a failure to write, which ends the session.
	} else if err != nil {
		s.Err.Printf("%s\n", term.Block("", err.Error()))
	}
}

// printForPeople prints for people only.
func (s *Prompt) printForPeople(format string, args ...any) {
	if !s.JSON {
		s.Out.Printf(format, args...)
	}
}

// moveByCount is the verb that moves so many steps in a direction, which is 1 or -1.
func moveByCount(move func(*engine.Debugger, context.Context, int) (engine.Stop, error), direction int) func(*Prompt, context.Context, string, *reply) error {
	return func(s *Prompt, ctx context.Context, argument string, r *reply) error {
		count, err := strconv.Atoi(cmp.Or(argument, "1"))
		if err != nil || count < 0 {
			return fmt.Errorf("%q is no count: it must be a whole number from 0", argument)
		}
		stop, err := move(s.Debugger, ctx, direction*count)
		return s.reportStop(stop, err, r)
	}
}

// moveUntilStop is the verb that runs to a breakpoint or an end.
func moveUntilStop(move func(*engine.Debugger, context.Context) (engine.Stop, error)) func(*Prompt, context.Context, string, *reply) error {
	return func(s *Prompt, ctx context.Context, _ string, r *reply) error {
		stop, err := move(s.Debugger, ctx)
		return s.reportStop(stop, err, r)
	}
}

func (s *Prompt) goTo(ctx context.Context, at string, r *reply) error {
	stop, err := s.Debugger.Goto(ctx, at)
	return s.reportStop(stop, err, r)
}

// reportStop tells where a move ended, and why.
func (s *Prompt) reportStop(stop engine.Stop, err error, r *reply) error {
	if err != nil {
		return err
	}
	r.Breakpoint, r.Refusal = stop.Breakpoint, ui.RefusalJSON(stop.Refusal)
	if stop.Breakpoint != 0 {
		s.printForPeople("Breakpoint %d\n", stop.Breakpoint)
	}
	s.printForPeople("%s\n", term.Fit(s.History.Describe(stop.Point), s.Out.Width()))
	if stop.Seq == len(s.History.Events()) && stop.Tool == 0 && stop.Refusal == nil {
		s.printForPeople("This is the last event.\n")
	}
	if stop.Refusal == nil || s.JSON {
		return nil
	}
	refused := *stop.Refusal
	refused.Hint = "" // It would only point to the debugger.
	ui.PrintRefusal(s.Out, &refused)
	if all := s.History.Events(); stop.Seq < len(all) {
		s.printForPeople("  the controller asks for  %s\n  the recording holds      %s\n", s.Debugger.Request(), all[stop.Seq])
	}
	return nil
}

func (s *Prompt) positions() []string {
	positions := []string{"end"}
	for _, event := range s.History.Events() {
		if started, ok := event.Data.(*events.DispatchStarted); ok {
			positions = append(positions, string(started.ID()))
		}
	}
	return positions
}

func breakOptions(*Prompt) []string {
	options := []string{"fail", "path ", "line "}
	for _, stage := range events.Stages() {
		options = append(options, "stage "+string(stage))
	}
	return options
}

func (s *Prompt) addBreak(_ context.Context, argument string, r *reply) error {
	on, value, _ := strings.Cut(argument, " ")
	added, err := s.Debugger.Break(engine.BreakOn(on), strings.TrimSpace(value))
	if err == nil {
		r.Breakpoints = s.Debugger.Breakpoints()
		s.printForPeople("Breakpoint %s\n", added)
	}
	return err
}

func (s *Prompt) listBreaks(_ context.Context, _ string, r *reply) error {
	r.Breakpoints = ui.NeverNull(s.Debugger.Breakpoints())
	for _, breakpoint := range r.Breakpoints {
		s.printForPeople("%s\n", breakpoint)
	}
	if len(r.Breakpoints) == 0 {
		s.printForPeople("No breakpoint is set.\n")
	}
	return nil
}

func (s *Prompt) deleteBreak(ctx context.Context, argument string, r *reply) error {
	id, err := strconv.Atoi(argument)
	if err != nil {
		return fmt.Errorf("%q is not the number of a breakpoint", argument)
	}
	return errors.Join(s.Debugger.Delete(id), s.listBreaks(ctx, "", r))
}

func (s *Prompt) help(_ context.Context, _ string, r *reply) error {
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
