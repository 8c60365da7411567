package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func showCommand() command {
	return command{
		name: "journal show", args: "SOURCE AT", least: 2, most: 2,
		summary:   "Show an event with its prompt, report or output",
		example:   "autocode journal show ./recording build#2",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return atPoint(func(ctx context.Context, a *app, history *engine.History, point engine.Point, _ []string) error {
				parts, err := history.Parts(point)
				if err != nil {
					return err
				}
				if a.json {
					return a.answerInPieces(func(answer *jsonObject) error { return addParts(ctx, answer, history, point, parts) })
				}
				return show(ctx, a.Out, history, point, parts)
			})
		},
	}
}

func show(ctx context.Context, out *term.Stream, history *engine.History, point engine.Point, parts engine.Parts) error {
	event := history.Events()[point.Seq-1]
	out.Printf("%s\n", out.Paint(term.Bold, term.Fit(history.Describe(point), out.Width())))
	if point.Tool > 0 {
		if parts.Call != nil {
			if err := printEntry(out, *parts.Call); err != nil {
				return err
			}
		}
		return diffAt(history, point).print(ctx, out)
	}
	out.Printf("at %s, tree %s\n", event.At.Local().Format("2006-01-02 15:04:05"), point.Source.Short())
	heading := func(title string) { out.Printf("\n%s\n", out.Paint(term.Bold, term.Safe(title))) }
	if !parts.Prompt.IsZero() {
		heading("Prompt")
		if err := printPayload(ctx, out, history, parts.Prompt, "  "); err != nil {
			return err
		}
	}
	if !parts.Transcript.IsZero() {
		heading("Transcript")
		if err := history.Transcript(parts.Transcript, func(entry events.Entry) error { return printEntry(out, entry) }); err != nil {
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
			printIndented(out, end.Report)
		}
	}
	for _, receipt := range parts.Receipts {
		out.Printf("\n")
		printResult(out, "", receipt.Result)
		if err := printPayload(ctx, out, history, receipt.Output, "  "); err != nil {
			return err
		}
	}
	switch data := event.Data.(type) {
	case *events.ReplayRefused:
		out.Printf("\n")
		printRefusal(out, &data.Refusal)
	case *events.RunCreated, *events.DecisionMade, *events.RouteChanged:
		heading("Data")
		printIndented(out, data)
	case *events.SourceEdited, *events.DispatchAbandoned:
		return diffAt(history, point).print(ctx, out)
	}
	return nil
}

func printEntry(out *term.Stream, entry events.Entry) error {
	if entry.Kind != events.EntryTool {
		style := map[events.EntryKind]term.Style{events.EntryText: term.Dim, events.EntryPrompt: term.Bold}[entry.Kind]
		out.Printf("%s\n", out.Paint(style, term.Block("  ", entry.Text)))
		return out.Failure()
	}
	out.Printf("%s\n", out.Paint(term.Cyan, term.Block("  ", strings.TrimSpace(cmp.Or(entry.Tool, "$")+" "+entry.Command))))
	if entry.Output != "" {
		out.Printf("%s\n", term.Block("    ", entry.Output))
	}
	if entry.ExitCode != nil && *entry.ExitCode != 0 {
		out.Printf("    %s\n", out.Paint(term.Red, term.Safe("exit "+strconv.Itoa(*entry.ExitCode))))
	} else if entry.Failed {
		out.Printf("    %s\n", out.Paint(term.Red, "failed"))
	}
	return out.Failure()
}

func printPayload(ctx context.Context, out *term.Stream, history *engine.History, ref events.Ref, indent string) error {
	lines := out.Lines(indent, nil)
	return errors.Join(payloadWriter(ctx, history, ref)(lines), lines.Close())
}

// payloadWriter returns the function that streams a payload, until the context ends.
func payloadWriter(ctx context.Context, history *engine.History, ref events.Ref) func(io.Writer) error {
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

func printIndented(out *term.Stream, value any) {
	var compact, indented bytes.Buffer
	writeJSON(&compact, value)
	_ = json.Indent(&indented, compact.Bytes(), "", "  ") // It has just been encoded.
	out.Printf("%s\n", term.Block("  ", indented.String()))
}

// addParts adds to an answer all that there is to read at a point.
func addParts(ctx context.Context, answer *jsonObject, history *engine.History, point engine.Point, parts engine.Parts) error {
	small := struct {
		pointJSON
		Event  json.RawMessage `json:"event"`
		Report json.RawMessage `json:"report,omitempty"`
		Call   *events.Entry   `json:"call,omitempty"`
	}{pointJSON: pointToJSON(point), Event: history.Events()[point.Seq-1].Line, Call: parts.Call}
	if parts.End != nil {
		small.Report = parts.End.Report
	}
	err := answer.fields(small)
	if err == nil && parts.Prompt.Size > 0 {
		err = answer.text("prompt", payloadWriter(ctx, history, parts.Prompt))
	}
	if err == nil && parts.Transcript.Size > 0 {
		err = answer.list("transcript", func(add addObject) error {
			return history.Transcript(parts.Transcript, func(entry events.Entry) error { return add(structure(entry)) })
		})
	}
	if err == nil && len(parts.Receipts) > 0 {
		err = answer.list("checks", func(add addObject) error {
			for _, receipt := range parts.Receipts {
				err := add(func(check *jsonObject) error {
					return errors.Join(check.fields(receipt.Result), check.text("output", payloadWriter(ctx, history, receipt.Output)))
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
	return diffAt(history, point).addTo(ctx, answer, true)
}
