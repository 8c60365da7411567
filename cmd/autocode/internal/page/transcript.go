package page

import (
	"cmp"
	"fmt"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/events"
)

// A transcript is one dispatch's, as blocks.
type transcript struct {
	ref      events.Ref
	dispatch events.DispatchID
	entries  []block
	// calls holds each tool call, by its number.
	calls map[int]call
}

type call struct {
	blocks []block
	// message is the agent's latest before the call, if there is one, and follows says that no other call lies between.
	message []block
	follows bool
}

const maxEntries = 50_000

// transcript reads that of the point's dispatch, once for all of its points.
func (r *reader) transcript() transcript {
	ref := r.parts().Transcript
	if r.lastTranscript.ref == ref && r.lastTranscript.dispatch == r.point.Dispatch {
		return r.lastTranscript
	}
	if !r.budget.affords(ref) {
		r.lastTranscript = transcript{ref: ref, dispatch: r.point.Dispatch, entries: []block{{Kind: gap, Body: leftOut("the transcript")}}}
		return r.lastTranscript
	}
	count, calls := 0, 0
	r.fail(r.history.Transcript(ref, func(events.Entry) error { count++; return r.ctx.Err() }))
	room := min(maxBody/2, max(minBody, r.pool.left/2/max(count, len(r.timeline))))
	r.lastTranscript = transcript{ref: ref, dispatch: r.point.Dispatch, calls: map[int]call{}}
	var next call
	r.fail(r.history.Transcript(ref, func(entry events.Entry) error {
		if len(r.lastTranscript.entries) >= maxEntries {
			return r.ctx.Err()
		}
		count--
		b := r.entry(entry, room)
		r.lastTranscript.entries = append(r.lastTranscript.entries, b...)
		switch entry.Kind {
		case events.EntryMessage:
			next = call{message: b, follows: true}
		case events.EntryPrompt:
			next = call{}
		case events.EntryTool:
			calls++
			next.blocks = b
			r.lastTranscript.calls[calls], next.follows = next, false
		}
		return r.ctx.Err()
	}))
	if count > 0 {
		r.lastTranscript.entries = append(r.lastTranscript.entries, missing(count))
	}
	return r.lastTranscript
}

func (r *reader) entry(entry events.Entry, room int) []block {
	switch entry.Kind {
	case events.EntryMessage:
		return []block{r.agentText(entry.Text, room)}
	case events.EntryPrompt:
		return []block{{Kind: prose, Tag: "asked", Body: clip(entry.Text, room, r.verbatim)}}
	case events.EntryTool:
		return r.call(entry, room)
	}
	return []block{{Kind: code, Body: clip(entry.Text, room, r.printed)}}
}

// call puts the output under its command, or in a block of its own if the command needs the first one's body.
func (r *reader) call(entry events.Entry, room int) []block {
	b := block{Kind: code, Tag: firstLine(cmp.Or(entry.Tool, "$"))}
	if entry.ExitCode != nil {
		b.Note = text(fmt.Sprint("exit ", *entry.ExitCode))
	}
	if entry.Failed || entry.ExitCode != nil && *entry.ExitCode != 0 {
		b.Tone, b.Note = bad, cmp.Or(b.Note, "failed")
	}
	output := r.callOutput(ui.CallOutput(entry), room, b.Tone == bad)
	if fitsLine(entry.Command) {
		b.Label, b.Body = text(entry.Command), output
		return []block{b}
	}
	if b.Body = clip(entry.Command, room, r.verbatim); output == nil {
		return []block{b}
	}
	return []block{b, {Kind: code, Tone: b.Tone, Tag: "output", Body: output}}
}
