package page

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
)

// text is one line of anything. It reaches the page shortened, with its control characters spelt out.
type text string

const maxLine = 240

func (t text) String() string {
	line := fmt.Sprintf("%.*s", maxLine, string(t))
	if len(line) < len(t) {
		line += "…"
	}
	return string(term.Escape(line))
}

func (t text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// A tone colours something. Words always say the same.
type tone string

const (
	plain tone = ""
	good  tone = "good"
	bad   tone = "bad"
	wary  tone = "wary"
)

func toneOf(holds bool) tone {
	if holds {
		return good
	}
	return bad
}

type kind string

const (
	prose kind = "prose"
	code  kind = "code"
	diff  kind = "diff"
	// gap stands for blocks that did not fit.
	gap kind = "gap"
)

// A block is some text under an optional heading, which is a tag, a label and a note.
type block struct {
	Kind  kind `json:"kind"`
	Tone  tone `json:"tone,omitzero"`
	Tag   text `json:"tag,omitzero"`
	Label text `json:"label,omitzero"`
	Note  text `json:"note,omitzero"`
	// Owner says who else made a change, or may have.
	Owner text `json:"owner,omitzero"`
	// From is the path that a renamed file had.
	From text `json:"from,omitzero"`
	// Link is the address of the place that has more.
	Link text      `json:"link,omitzero"`
	Body []passage `json:"body,omitempty"`
}

// A passage is text of any number of lines, which may also come as Markdown, or says what was cut in its place.
type passage struct {
	Text     term.Safe `json:"text,omitzero"`
	Paint    paint     `json:"paint,omitzero"`
	Markdown []element `json:"markdown,omitempty"`
	Cut      string    `json:"cut,omitzero"`
	// Suspect says that the first line seems to tell of a failure, and Failure that it is the one to show first.
	Suspect bool `json:"suspect,omitzero"`
	Failure bool `json:"failure,omitzero"`
}

func leftOut(what string) []passage { return []passage{{Cut: what}} }

func missing(count int) block { return block{Kind: gap, Body: leftOut(grouped(count) + " more")} }

// fitsLine reports whether a label would show all of some text.
func fitsLine(whole string) bool { return len(whole) <= maxLine && !strings.Contains(whole, "\n") }

func firstLine(whole string) text {
	whole = strings.TrimSpace(whole)
	line, _, _ := strings.Cut(whole, "\n")
	if line = fmt.Sprintf("%.*s", maxLine-2, line); line != whole {
		line += " …"
	}
	return text(line)
}
