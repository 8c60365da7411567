package repl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/events"
)

var printable = []string{"state", "request", "event", "plan", "prompt", "report"}

func (s *Prompt) print(ctx context.Context, what string, r *reply) (err error) {
	switch state := s.Debugger.State(); what {
	case "state":
		r.Value = state
	case "request":
		r.Value = s.Debugger.Request()
		s.printForPeople("%s\n", s.Debugger.Request())
	case "event":
		r.Value = json.RawMessage(s.History.Events()[state.Seq-1].Line)
	case "plan":
		if state.Plan == nil {
			return errors.New("there is no plan here")
		}
		if r.Value = state.Plan; !s.JSON {
			ui.PrintPlan(s.Out, state.Plan, state.Workflow)
		}
		return nil
	case "prompt", "report":
		return s.printOfDispatch(ctx, what, r)
	default:
		return fmt.Errorf("print takes one of %s", strings.Join(printable, ", "))
	}
	if !s.JSON {
		ui.PrintIndented(s.Out, r.Value)
	}
	return nil
}

// printOfDispatch prints the prompt or report of the dispatch here, or else of the latest one.
func (s *Prompt) printOfDispatch(ctx context.Context, what string, r *reply) error {
	point := s.Debugger.Point()
	for point.Dispatch == "" && point.Seq > 1 {
		point = s.History.Before(point)
	}
	if point.Dispatch == "" {
		return errors.New("no dispatch has started yet")
	}
	parts, err := s.History.Parts(point)
	switch {
	case err != nil:
		return err
	case what == "prompt" && !parts.Prompt.IsZero():
		if s.JSON {
			return r.line.Text("value", ui.PayloadWriter(ctx, s.History, parts.Prompt))
		}
		return ui.PrintPayload(ctx, s.Out, s.History, parts.Prompt, "")
	case what == "report" && parts.End != nil && parts.End.HasReport():
		if r.Value = parts.End.Report; !s.JSON {
			ui.PrintIndented(s.Out, r.Value)
		}
		return nil
	}
	return fmt.Errorf("%s has no %s", point.Dispatch, what)
}

func (s *Prompt) diff(ctx context.Context, _ string, r *reply) error {
	changes := ui.DiffAt(s.History, s.Debugger.Point())
	if s.JSON {
		return ui.AddChanges(ctx, r.line, changes, true)
	}
	return changes.Print(ctx, s.Out)
}

func (s *Prompt) checks(ctx context.Context, _ string, r *reply) error {
	if err := s.Confirm(ctx, s.Debugger.Commands()); err != nil {
		return err
	}
	outcomes, err := s.Debugger.Checks(ctx)
	if err != nil {
		return err
	}
	var results []events.Result
	for _, outcome := range outcomes {
		if results = append(results, outcome.Result); !s.JSON {
			ui.PrintResult(s.Out, "", outcome.Result)
		}
		if !outcome.Holds() && outcome.Output != "" {
			s.printForPeople("%s\n", term.Block("  ", outcome.Output))
		}
	}
	if r.Checks = ui.NeverNull(outcomes); len(outcomes) == 0 {
		s.printForPeople("No check is due here.\n")
	} else {
		r.Verdict = events.VerdictOf(results)
	}
	return nil
}

func (s *Prompt) shell(ctx context.Context, command string, r *reply) error {
	kept := ui.FirstBytes{Limit: events.MaxText}
	lines := s.Out.Lines("", nil)
	output := io.Writer(lines)
	if s.JSON {
		output = &kept
	}
	status, err := s.Debugger.Run(ctx, command, output)
	if err := errors.Join(err, lines.Close()); err != nil {
		return err
	}
	if r.ExitCode, r.Output = &status, kept.String(); status != 0 {
		s.printForPeople("exit %d\n", status)
	}
	return nil
}
