package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

var printable = []string{"state", "request", "event", "plan", "prompt", "report"}

func (s *debugSession) print(ctx context.Context, what string, r *reply) (err error) {
	switch state := s.debugger.State(); what {
	case "state":
		r.Value = state
	case "request":
		r.Value = s.debugger.Request()
		s.printForPeople("%s\n", s.debugger.Request())
	case "event":
		r.Value = json.RawMessage(s.history.Events()[state.Seq-1].Line)
	case "plan":
		if state.Plan == nil {
			return errors.New("there is no plan here")
		}
		if r.Value = state.Plan; !s.json {
			printPlan(s.Out, state.Plan, state.Workflow)
		}
		return nil
	case "prompt", "report":
		return s.printOfDispatch(ctx, what, r)
	default:
		return fmt.Errorf("print takes one of %s", strings.Join(printable, ", "))
	}
	if !s.json {
		printIndented(s.Out, r.Value)
	}
	return nil
}

// printOfDispatch prints the prompt or report of the dispatch here, or else of the latest one.
func (s *debugSession) printOfDispatch(ctx context.Context, what string, r *reply) error {
	point := s.debugger.Point()
	for point.Dispatch == "" && point.Seq > 1 {
		point = s.history.Before(point)
	}
	if point.Dispatch == "" {
		return errors.New("no dispatch has started yet")
	}
	parts, err := s.history.Parts(point)
	switch {
	case err != nil:
		return err
	case what == "prompt" && !parts.Prompt.IsZero():
		if s.json {
			return r.line.text("value", payloadWriter(ctx, s.history, parts.Prompt))
		}
		return printPayload(ctx, s.Out, s.history, parts.Prompt, "")
	case what == "report" && parts.End != nil && parts.End.HasReport():
		if r.Value = parts.End.Report; !s.json {
			printIndented(s.Out, r.Value)
		}
		return nil
	}
	return fmt.Errorf("%s has no %s", point.Dispatch, what)
}

func (s *debugSession) diff(ctx context.Context, _ string, r *reply) error {
	changes := diffAt(s.history, s.debugger.Point())
	if s.json {
		return changes.addTo(ctx, r.line, true)
	}
	return changes.print(ctx, s.Out)
}

func (s *debugSession) checks(ctx context.Context, _ string, r *reply) error {
	exposure := engine.Exposure{Commands: s.debugger.Commands(), Sandbox: s.supplies.Sandbox, Network: s.supplies.Network}
	if err := s.confirm(ctx, s.supplies.yes)(exposure); err != nil {
		return err
	}
	s.supplies.yes = s.supplies.yes || len(exposure.Commands) > 0
	outcomes, err := s.debugger.Checks(ctx)
	if err != nil {
		return err
	}
	var results []events.Result
	for _, outcome := range outcomes {
		if results = append(results, outcome.Result); !s.json {
			printResult(s.Out, "", outcome.Result)
		}
		if !outcome.Holds() && outcome.Output != "" {
			s.printForPeople("%s\n", term.Block("  ", outcome.Output))
		}
	}
	if r.Checks = neverNull(outcomes); len(outcomes) == 0 {
		s.printForPeople("No check is due here.\n")
	} else {
		r.Verdict = events.VerdictOf(results)
	}
	return nil
}

func (s *debugSession) shell(ctx context.Context, command string, r *reply) error {
	var kept firstBytes
	lines := s.Out.Lines("", nil)
	output := io.Writer(lines)
	if s.json {
		output = &kept
	}
	status, err := s.debugger.Run(ctx, command, output)
	if err := errors.Join(err, lines.Close()); err != nil {
		return err
	}
	if r.ExitCode, r.Output = &status, string(kept); status != 0 {
		s.printForPeople("exit %d\n", status)
	}
	return nil
}

// firstBytes keeps the start of a command's output.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), events.MaxText-len(*b))]...)
	return len(data), nil
}
