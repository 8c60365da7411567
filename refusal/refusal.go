package refusal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Code marks a refusal in text and in JSON.
const Code = "REPLAY_REFUSED"

// Reason is the kind of a refusal. Scripts may rely on its values.
type Reason string

// The reasons. The first seven are mismatches between a recording and what happens now.
const (
	Stage       Reason = "stage"
	Occurrence  Reason = "occurrence"
	Route       Reason = "route"
	Session     Reason = "session"
	Source      Reason = "source"
	Decision    Reason = "decision"
	Check       Reason = "check"
	Evidence    Reason = "evidence"
	Payload     Reason = "payload"
	Format      Reason = "format"
	Incomplete  Reason = "incomplete"
	Unsupported Reason = "unsupported"
	Destination Reason = "destination"
	Limit       Reason = "limit"
)

var mismatches = []Reason{Stage, Occurrence, Route, Session, Source, Decision, Check}

// Refusal says why a replay, an export or the reading of a run did not go on.
type Refusal struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Hint says what to do next.
	Hint string `json:"hint"`
	// Seq is the number of the event that was refused, or 0.
	Seq int `json:"seq,omitzero"`
	// Dispatch is the id of the dispatch concerned, such as "build#2".
	Dispatch string `json:"dispatch,omitzero"`
	Recorded string `json:"recorded,omitzero"`
	Current  string `json:"current,omitzero"`
	// Paths are the files concerned, relative to the workspace.
	Paths []string `json:"paths,omitzero"`
	// Output is the end of what a differing check printed.
	Output string `json:"output,omitzero"`
	// Flags are those of `autocode replay` that may get a new replay past the cause. They can name local paths, and are never journalled.
	Flags []string `json:"-"`
	// Retry is the refused command with those flags and a new destination, for sh. Only the command line fills it in.
	Retry string `json:"retry,omitzero" since:"2"`
}

// New returns a refusal with a formatted message, and the hint that usually fits its reason.
func New(reason Reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...), Hint: usualHint(reason)}
}

func usualHint(reason Reason) string {
	switch reason {
	case Format, Payload:
		return "Get an intact copy, or export the original run again."
	case Incomplete:
		return "Let the original run finish or pause, with `autocode resume` if it crashed, and export it again."
	case Unsupported:
		return "`autocode journal log` still shows the run."
	case Destination:
		return "Choose a path that does not exist yet."
	case Limit:
		return "Make it smaller, or leave it out of the run with --exclude."
	}
	return "`autocode debug` steps through the recording up to here."
}

// As returns the refusal in err's chain, or nil.
func As(err error) *Refusal {
	found, _ := errors.AsType[*Refusal](err)
	return found
}

// At sets the event that was refused, and returns r.
func (r *Refusal) At(seq int) *Refusal {
	r.Seq = seq
	return r
}

// Between sets the two values that differ, and returns r.
func (r *Refusal) Between(recorded, current string) *Refusal {
	r.Recorded, r.Current = recorded, current
	return r
}

// WithHint sets what to do next, and returns r.
func (r *Refusal) WithHint(format string, args ...any) *Refusal {
	r.Hint = fmt.Sprintf(format, args...)
	return r
}

// pathsShown bounds the paths in the text form; JSON has them all.
const pathsShown = 20

// Error is the text form: a headline, the values that differ, the message and the hint.
func (r *Refusal) Error() string {
	var text strings.Builder
	text.WriteString(Code + ": " + r.Headline())
	if r.Recorded != "" || r.Current != "" {
		fmt.Fprintf(&text, "\n  recorded  %s\n  current   %s", hang(r.Recorded), hang(r.Current))
	}
	if len(r.Paths) > 0 {
		shown := slices.Clone(r.Paths[:min(len(r.Paths), pathsShown)])
		if more := len(r.Paths) - len(shown); more > 0 {
			shown = append(shown, fmt.Sprintf("and %d more", more))
		}
		fmt.Fprintf(&text, "\n  paths     %s", hang(strings.Join(shown, "\n")))
	}
	if r.Output != "" {
		fmt.Fprintf(&text, "\n  output    %s", hang(r.Output))
	}
	for _, part := range []string{r.Message, r.Hint} {
		if part != "" {
			text.WriteString("\n" + part)
		}
	}
	return text.String()
}

// Headline is the reason and the position, such as "route mismatch at event 14 (build#2)".
func (r *Refusal) Headline() string {
	line := string(r.Reason)
	if slices.Contains(mismatches, r.Reason) {
		line += " mismatch"
	}
	if r.Seq > 0 {
		line += fmt.Sprintf(" at event %d", r.Seq)
	}
	if r.Dispatch != "" {
		line += " (" + r.Dispatch + ")"
	}
	return line
}

// hang indents every line after the first to the column of the values.
func hang(value string) string {
	return strings.ReplaceAll(strings.TrimRight(value, "\n"), "\n", "\n            ")
}
