package history

import (
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/events"
)

// Parts are what there is to read at a point. All points of one dispatch have the same, but for Call.
type Parts struct {
	Prompt, Transcript events.Ref
	// End is nil unless the dispatch finished.
	End *events.DispatchFinished
	// Call is the tool call that a tool step follows, if the transcript has it.
	Call *events.Entry
	// Receipts are those of a round of checks, or of the fresh round that a refusal keeps.
	Receipts []events.Receipt
}

// Parts gathers what there is to read at a point.
func (h *History) Parts(at Point) (parts Parts, err error) {
	first, last := at.Seq, at.Seq
	if at.Dispatch != "" {
		first = h.StartOf(at)
		if last = first; last < len(h.events) && h.dispatchAt(last+1) == at.Dispatch {
			last++
		}
	}
	var summary events.Ref
	for _, event := range h.events[first-1 : last] {
		switch data := event.Data.(type) {
		case *events.DispatchStarted:
			parts.Prompt = data.Prompt
		case *events.DispatchFinished:
			parts.Transcript, parts.End = data.Transcript, data
		case *events.DispatchAbandoned:
			parts.Transcript = data.Transcript
		case *events.ChecksFinished:
			summary = data.Summary
		case *events.ReplayRefused:
			summary = data.Summary
		}
	}
	if calls := 0; at.Call > 0 {
		err := h.Transcript(parts.Transcript, func(entry events.Entry) error {
			if entry.Kind == events.EntryTool {
				if calls++; calls == at.Call {
					parts.Call = &entry
				}
			}
			return nil
		})
		return parts, err
	}
	loaded, err := evidence.Summary(h.store, summary)
	parts.Receipts = loaded.Receipts
	return parts, err
}

// StartOf returns the number of the event that started the dispatch in which a point lies.
func (h *History) StartOf(at Point) int {
	if _, ends := h.events[at.Seq-1].Activity(); ends {
		return at.Seq - 1
	}
	return at.Seq
}

// Transcript visits each entry of a dispatch's transcript.
func (h *History) Transcript(ref events.Ref, visit func(events.Entry) error) error {
	if ref.IsZero() {
		return nil
	}
	content, err := h.store.Open(ref)
	if err != nil {
		return err
	}
	defer content.Close()
	return transcript.Read(content, visit)
}
