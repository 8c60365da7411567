package ui

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// PrintEvent prints an event's text form in columns, with a note after its number.
func PrintEvent(out *term.Stream, event events.Event, note string) {
	head := fmt.Sprintf("%4d%s  %-18s ", event.Seq, note, event.Data.Type())
	summary := term.Fit(event.Data.String(), out.Width()-len(head))
	out.Printf("%s%s\n", out.Paint(term.Dim, term.Safe(head)), out.Paint(styleOf(event.Data), summary))
}

// PrintSessionEvent is like [PrintEvent], in the words of someone who only records sessions.
func PrintSessionEvent(out *term.Stream, history *engine.History, point engine.Point, note string) {
	head := fmt.Sprintf("%4d%s  ", point.Seq, note)
	_, words, _ := strings.Cut(history.Describe(point), " ") // It begins with the event's number.
	out.Printf("%s%s\n", out.Paint(term.Dim, term.Safe(head)), out.Paint(styleOf(history.Events()[point.Seq-1].Data), term.Fit(words, out.Width()-len(head))))
}

func styleOf(data events.Data) term.Style {
	switch data := data.(type) {
	case *events.DispatchStarted:
		return term.Bold
	case *events.DispatchFinished:
		if data.Outcome != events.OutcomeOK {
			return term.Red
		}
	case *events.ChecksFinished:
		return verdictStyle(data.Verdict)
	case *events.DecisionMade:
		return term.Cyan
	case *events.SourceEdited, *events.RouteChanged:
		return term.Yellow
	case *events.DispatchAbandoned, *events.ReplayRefused:
		return term.Red
	}
	return term.Plain
}

func verdictStyle(verdict events.Verdict) term.Style {
	if verdict == events.Pass {
		return term.Green
	}
	return term.Red
}

// PrintResult prints how a check ended.
func PrintResult(out *term.Stream, indent string, result events.Result) {
	verdict := events.VerdictOf([]events.Result{result})
	out.Printf("%s%s %s (%s)\n", indent, out.Paint(verdictStyle(verdict), term.Safe(verdict)), result.Check, result.Ending())
}
