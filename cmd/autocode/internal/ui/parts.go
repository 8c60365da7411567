package ui

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// PrintParts prints all that there is to read at a point.
func PrintParts(ctx context.Context, out *term.Stream, history *engine.History, point engine.Point, parts engine.Parts) error {
	event := history.Events()[point.Seq-1]
	out.Printf("%s\n", out.Paint(term.Bold, term.Fit(history.Describe(point), out.Width())))
	if point.Tool > 0 {
		if parts.Call != nil {
			if err := PrintEntry(out, *parts.Call); err != nil {
				return err
			}
		}
		return DiffAt(history, point).Print(ctx, out)
	}
	out.Printf("at %s, tree %s\n", event.At.Local().Format("2006-01-02 15:04:05"), point.Source.Short())
	heading := func(title string) { out.Printf("\n%s\n", out.Paint(term.Bold, term.Safe(title))) }
	if !parts.Prompt.IsZero() {
		heading("Prompt")
		if err := PrintPayload(ctx, out, history, parts.Prompt, "  "); err != nil {
			return err
		}
	}
	if !parts.Transcript.IsZero() {
		heading("Transcript")
		if err := printTranscript(ctx, out, history, point.Dispatch, parts.Transcript); err != nil {
			return err
		}
	}
	if end := parts.End; end != nil {
		heading("Outcome")
		out.Printf("  %s, %s\n", end.Outcome, end.Usage)
		if end.Reason != "" {
			out.Printf("%s\n", term.Block("  ", end.Reason))
		}
		if end.HasReport() {
			heading("Report")
			PrintIndented(out, end.Report)
		}
	}
	for _, receipt := range parts.Receipts {
		out.Printf("\n")
		PrintResult(out, "", receipt.Result)
		if err := PrintPayload(ctx, out, history, receipt.Output, "  "); err != nil {
			return err
		}
	}
	switch data := event.Data.(type) {
	case *events.ReplayRefused:
		out.Printf("\n")
		PrintRefusal(out, &data.Refusal)
	case *events.RunCreated, *events.DecisionMade, *events.RouteChanged:
		heading("Data")
		PrintIndented(out, data)
	case *events.SourceEdited, *events.DispatchAbandoned:
		return DiffAt(history, point).Print(ctx, out)
	}
	return nil
}

// printTranscript shows the diff of each call that is no shell command, such as an Edit, whose input says little.
func printTranscript(ctx context.Context, out *term.Stream, history *engine.History, dispatch events.DispatchID, transcript events.Ref) error {
	timeline, err := history.Timeline()
	if err != nil {
		return err
	}
	steps, calls := map[int]engine.Point{}, 0
	for _, point := range timeline {
		if point.Dispatch == dispatch && point.Call > 0 {
			steps[point.Call] = point
		}
	}
	return history.Transcript(transcript, func(entry events.Entry) error {
		if err := PrintEntry(out, entry); err != nil || entry.Kind != events.EntryTool {
			return err
		}
		calls++
		step, captured := steps[calls]
		if entry.Tool == "" || !captured {
			return nil
		}
		_, err := PreviewChanges(ctx, out, DiffAt(history, step))
		return err
	})
}

// PrintEntry prints one line of a transcript.
func PrintEntry(out *term.Stream, entry events.Entry) error {
	if entry.Kind != events.EntryTool {
		style := map[events.EntryKind]term.Style{events.EntryText: term.Dim, events.EntryPrompt: term.Bold}[entry.Kind]
		out.Printf("%s\n", out.Paint(style, term.Block("  ", entry.Text)))
		return out.Failure()
	}
	out.Printf("%s\n", out.Paint(term.Cyan, term.Block("  ", strings.TrimSpace(cmp.Or(entry.Tool, "$")+" "+entry.Command))))
	if output := CallOutput(entry); output != "" {
		out.Printf("%s\n", term.Block("    ", output))
	}
	if entry.ExitCode != nil && *entry.ExitCode != 0 {
		out.Printf("    %s\n", out.Paint(term.Red, term.Safe("exit "+strconv.Itoa(*entry.ExitCode))))
	} else if entry.Failed {
		out.Printf("    %s\n", out.Paint(term.Red, "failed"))
	}
	return out.Failure()
}

// PrintPayload prints a payload as indented text.
func PrintPayload(ctx context.Context, out *term.Stream, history *engine.History, ref events.Ref, indent string) error {
	lines := out.Lines(indent, nil)
	return errors.Join(PayloadWriter(ctx, history, ref)(lines), lines.Close())
}

// PayloadWriter returns the function that streams a payload, until the context ends.
func PayloadWriter(ctx context.Context, history *engine.History, ref events.Ref) func(io.Writer) error {
	return func(w io.Writer) error {
		if ref.IsZero() {
			return nil
		}
		content, err := history.Payload(ref)
		if err != nil {
			return err
		}
		defer content.Close()
		for err == nil && ctx.Err() == nil {
			_, err = io.CopyN(w, content, 1<<20)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return errors.Join(err, ctx.Err())
	}
}

// PrintIndented prints a value as indented JSON.
func PrintIndented(out *term.Stream, value any) {
	var compact, indented bytes.Buffer
	WriteJSON(&compact, value)
	_ = json.Indent(&indented, compact.Bytes(), "", "  ") // It has just been encoded.
	out.Printf("%s\n", term.Block("  ", indented.String()))
}

// AddParts adds to an answer all that there is to read at a point.
func AddParts(ctx context.Context, answer *JSONObject, history *engine.History, point engine.Point, parts engine.Parts) error {
	small := struct {
		PointJSON
		Event  json.RawMessage `json:"event"`
		Report json.RawMessage `json:"report,omitempty"`
		Call   *events.Entry   `json:"call,omitempty"`
	}{PointJSON: PointToJSON(point), Event: history.Events()[point.Seq-1].Line, Call: parts.Call}
	if parts.End != nil {
		small.Report = parts.End.Report
	}
	err := answer.Fields(small)
	if err == nil && parts.Prompt.Size > 0 {
		err = answer.Text("prompt", PayloadWriter(ctx, history, parts.Prompt))
	}
	if err == nil && parts.Transcript.Size > 0 {
		err = answer.List("transcript", func(add AddObject) error {
			return history.Transcript(parts.Transcript, func(entry events.Entry) error { return add(Structure(entry)) })
		})
	}
	if err == nil && len(parts.Receipts) > 0 {
		err = answer.List("checks", func(add AddObject) error {
			for _, receipt := range parts.Receipts {
				err := add(func(check *JSONObject) error {
					return errors.Join(check.Fields(receipt.Result), check.Text("output", PayloadWriter(ctx, history, receipt.Output)))
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return AddChanges(ctx, answer, DiffAt(history, point), true)
}
