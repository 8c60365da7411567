package ui

import (
	"slices"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// ContinuationJSON is what `rewind` and `resume` say of a conversation.
type ContinuationJSON struct {
	Agent        string `json:"agent,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	Command      string `json:"continue,omitempty"`
	Note         string `json:"hand_over_note,omitempty"`
	Why          string `json:"hand_over_reason,omitempty"`
}

// ContinuationToJSON gives a continuation its JSON form.
func ContinuationToJSON(next engine.Continuation) ContinuationJSON { return ContinuationJSON(next) }

// PrintContinuation gives the command that goes on with a conversation.
func PrintContinuation(out *term.Stream, next engine.Continuation) {
	if next.Note != "" {
		out.Printf("The conversation starts anew from a hand-over note, because %s.\n", next.Why)
	}
	switch {
	case next.Command == "":
	case !slices.Contains(engine.Agents(), next.Agent):
		out.Printf("Start %s, and give it what this prints:\n  %s\n", next.Agent, next.Command)
	default:
		out.Printf("To go on in %s:\n  %s\n", next.Agent, next.Command)
	}
}
