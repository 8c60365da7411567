package turnlog

import (
	"cmp"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/events"
)

// A call is a tool call or a mark, put together from its notes.
type call struct {
	Call
	// mark is the note of a step that is no hooked call.
	mark *Note
	// begins and ends are the indexes of its notes, and -1 for one that never came.
	begins, ends int
	// order and endOrder place those notes.
	order, endOrder events.Order
	// facts grow as the notes are worked through.
	facts owner.Call
	// inexact is set once there is any doubt about what it changed.
	inexact bool
	// beganOn is where Git stood at its start, if that is known.
	beganOn events.Checkout
	// checkout is where Git stood at its end, if Git moved while it ran.
	checkout *events.Checkout
}

// pairCalls returns the calls in the order in which they began, and for each note the index of its call, or -1.
// A hook that arrived twice has no call the second time.
func pairCalls(notes []Note) (calls []call, callOf []int) {
	waiting := map[string][]int{} // Equal calls of some agents share an id.
	ended := map[events.Digest]bool{}
	for n, note := range notes {
		index, id := len(calls), note.Call.ID
		sameHook := func(other int) bool { return !note.Hook.IsZero() && notes[calls[other].begins].Hook == note.Hook }
		switch {
		case note.Kind == Began && !slices.ContainsFunc(waiting[id], sameHook):
			calls, waiting[id] = append(calls, call{Call: note.Call, begins: n, ends: -1, order: note.Order, beganOn: note.Checkout}), append(waiting[id], index)
			calls[index].Entry.Began = note.At
		case note.Kind == Ended && len(waiting[id]) > 0:
			index, waiting[id] = waiting[id][0], waiting[id][1:]
			c, end := &calls[index], note.Call
			// A call that writes a .env makes its own input a secret, which is known only at its end.
			if secret.Masks(end.Entry.Command+end.Entry.Input) > secret.Masks(c.Entry.Command+c.Entry.Input) {
				c.Entry.Command, c.Entry.Input = end.Entry.Command, end.Entry.Input
			}
			c.Entry.Output, c.Entry.ExitCode, c.Entry.Failed = end.Entry.Output, end.Entry.ExitCode, end.Entry.Failed
			c.Entry.Ended, c.ends, c.endOrder, c.Duration, c.Background = note.At, n, note.Order, end.Duration, end.Background
		case note.Kind == Ended && !ended[note.Hook]:
			calls = append(calls, call{Call: note.Call, begins: -1, ends: n, order: note.Order, endOrder: note.Order})
			calls[index].Entry.Ended = note.At
		case note.Kind == Mark:
			calls = append(calls, call{mark: &notes[n], begins: -1, ends: n, inexact: note.Inexact || note.Tree.IsZero()})
		default:
			index = -1
		}
		if note.Kind == Ended && !note.Hook.IsZero() {
			ended[note.Hook] = true
		}
		callOf = append(callOf, index)
	}
	for n := range calls {
		c := &calls[n]
		c.facts = c.Facts()
		// A subagent's own calls are reported, so the call that runs it writes nothing itself.
		if c.Delegates && n+1 < len(calls) && (c.ends < 0 || calls[n+1].begins < c.ends) {
			c.facts.Kind = owner.Reads
		}
	}
	return calls, callOf
}

// entriesOf puts each message before the first call that began after it. With prompts, it has those too.
func entriesOf(calls []call, notes []Note, withPrompts bool) (entries []events.Entry) {
	for start, end := 0, 0; start < len(notes); start = end {
		var messages []agent.Message
		for end = start; end < len(notes) && (end == start || notes[end].Kind != Prompt); end++ {
			note := notes[end]
			if messages = append(messages, note.Transcript.Messages...); note.Kind == Stopped && len(note.Transcript.Messages) == 0 && note.Text != "" {
				messages = append(messages, agent.Message{Text: note.Text, At: note.At})
			}
		}
		if first := notes[start]; withPrompts && first.Kind == Prompt {
			entries = append(entries, events.Entry{Kind: events.EntryPrompt, Text: first.Text, Began: first.At})
		}
		addMessages := func(before time.Time) {
			for ; len(messages) > 0 && (before.IsZero() || !messages[0].At.IsZero() && !messages[0].At.After(before)); messages = messages[1:] {
				entries = append(entries, events.Entry{Kind: events.EntryMessage, Text: messages[0].Text, Began: messages[0].At})
			}
		}
		for ; len(calls) > 0 && (calls[0].begins >= 0 && calls[0].begins < end || calls[0].begins < 0 && calls[0].ends < end); calls = calls[1:] {
			if c := calls[0]; c.mark == nil {
				addMessages(cmp.Or(c.Entry.Began, c.Entry.Ended))
				entries = append(entries, c.Entry)
			}
		}
		addMessages(time.Time{})
	}
	return entries
}
