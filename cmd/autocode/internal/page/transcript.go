package page

import (
	"cmp"
	"fmt"

	"github.com/autocode/autocode/events"
)

// A transcript is one dispatch's, as blocks.
type transcript struct {
	ref      events.Ref
	dispatch events.DispatchID
	entries  []block
	// calls holds each tool call, by its number.
	calls map[int][]block
}

const maxEntries = 50_000

// transcript reads that of the point's dispatch, once for all of its points.
func (r *reader) transcript() transcript {
	ref := r.parts().Transcript
	if r.lastTranscript.ref == ref && r.lastTranscript.dispatch == r.point.Dispatch {
		return r.lastTranscript
	}
	if !r.budget.affords(ref) {
		r.lastTranscript = transcript{ref: ref, dispatch: r.point.Dispatch, entries: []block{{Kind: gap, body: body{Cut: "the transcript"}}}}
		return r.lastTranscript
	}
	count, calls := 0, 0
	r.fail(r.history.Transcript(ref, func(events.Entry) error { count++; return r.ctx.Err() }))
	room := min(maxBody/2, max(minBody, r.pool.left/2/max(count, len(r.timeline))))
	r.lastTranscript = transcript{ref: ref, dispatch: r.point.Dispatch, calls: map[int][]block{}}
	r.fail(r.history.Transcript(ref, func(entry events.Entry) error {
		if len(r.lastTranscript.entries) >= maxEntries {
			return r.ctx.Err()
		}
		count--
		b := entryBlocks(entry, room)
		r.lastTranscript.entries = append(r.lastTranscript.entries, b...)
		if entry.Kind == events.EntryTool {
			calls++
			r.lastTranscript.calls[calls] = b
		}
		return r.ctx.Err()
	}))
	if count > 0 {
		r.lastTranscript.entries = append(r.lastTranscript.entries, missing(count))
	}
	return r.lastTranscript
}

func entryBlocks(entry events.Entry, room int) []block {
	switch entry.Kind {
	case events.EntryMessage:
		return []block{{Kind: prose, body: clip(entry.Text, room)}}
	case events.EntryTool:
		return callBlocks(entry, room)
	}
	return []block{{Kind: code, body: clip(entry.Text, room)}}
}

// callBlocks puts the output under its command, or in a block of its own if the command needs the first one's body.
func callBlocks(entry events.Entry, room int) []block {
	call := block{Kind: code, Tag: firstLine(cmp.Or(entry.Tool, "$"))}
	if entry.ExitCode != nil {
		call.Note = text(fmt.Sprint("exit ", *entry.ExitCode))
		if *entry.ExitCode != 0 {
			call.Tone = bad
		}
	}
	if fitsLine(entry.Command) {
		call.Label, call.body = text(entry.Command), clip(entry.Output, room)
		return []block{call}
	}
	if call.body = clip(entry.Command, room); entry.Output == "" {
		return []block{call}
	}
	return []block{call, {Kind: code, Tag: "output", body: clip(entry.Output, room)}}
}
