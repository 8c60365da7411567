package history

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Match is something that a search found. A payload is searched once, at the first place that names it.
type Match struct {
	Place
	// Line counts from 1 within the event or payload.
	Line int `json:"line"`
	// Text is the surroundings of a match of Grep. For Scan it is the kind of secret, and never the secret.
	Text string `json:"text"`
}

// A Finder returns the Line and Text of what it finds in an event or a payload.
type Finder func(io.Reader) ([]Match, error)

// Scan lists what looks secret in any event or payload, earlier trees included.
func (h *History) Scan(ctx context.Context, host caller.Host) ([]Match, error) {
	payloads, err := h.Payloads(ctx, h.store)
	if err != nil {
		return nil, err
	}
	return h.Search(ctx, h.store, payloads, FinderOf(h.Secrets(host, h.store, payloads)))
}

// Grep finds exact text in any event or payload, also where JSON has escaped it. It gives the first 20 matches in each.
func (h *History) Grep(ctx context.Context, text string) ([]Match, error) {
	if text == "" {
		return nil, errors.New("the text to search for is empty")
	}
	quoted, err := events.Marshal(text)
	if err != nil {
		return nil, err
	}
	spellings := slices.CompactFunc([][]byte{[]byte(text), quoted[1 : len(quoted)-1]}, bytes.Equal)
	window := make([]byte, 256<<10+2*len(quoted))
	return h.searchAll(ctx, func(content io.Reader) ([]Match, error) { return grep(content, spellings, window) })
}

func (h *History) searchAll(ctx context.Context, find Finder) ([]Match, error) {
	payloads, err := h.Payloads(ctx, h.store)
	if err != nil {
		return nil, err
	}
	return h.Search(ctx, h.store, payloads, find)
}

// Search gives find each event and each of the payloads.
func (h *History) Search(ctx context.Context, store source.Payloads, payloads []Payload, find Finder) (all []Match, err error) {
	add := func(place Place, matches []Match) {
		for _, match := range matches {
			match.Place = place
			all = append(all, match)
		}
	}
	for _, event := range h.events {
		matches, err := findInEvent(event, find)
		if err != nil {
			return nil, err
		}
		add(Place{Seq: event.Seq, Dispatch: h.dispatchAt(event.Seq), Part: "event"}, matches)
	}
	for _, payload := range payloads {
		content, err := store.Open(payload.Ref)
		if err != nil {
			return nil, err
		}
		matches, err := find(content)
		if err := errors.Join(err, content.Close(), ctx.Err()); err != nil {
			return nil, err
		}
		add(payload.Place, matches)
	}
	slices.SortStableFunc(all, func(a, b Match) int { return a.Seq - b.Seq })
	return all, nil
}

// findInEvent also searches our own spelling of the line, since another writer may have escaped any character.
func findInEvent(event events.Event, find Finder) ([]Match, error) {
	matches, err := find(bytes.NewReader(event.Line))
	if err != nil || len(matches) > 0 || !bytes.ContainsRune(event.Line, '\\') {
		return matches, err
	}
	respelt, err := events.Canonical(event.Line)
	if err != nil {
		return nil, err
	}
	return find(bytes.NewReader(respelt))
}

// grep reads content to its end through window, which is much longer than any spelling.
func grep(content io.Reader, spellings [][]byte, window []byte) (matches []Match, err error) {
	const most, around = 20, 60
	overlap := len(slices.MaxFunc(spellings, func(a, b []byte) int { return len(a) - len(b) })) - 1
	line, held := 1, 0
	for ended := false; !ended; {
		count, err := io.ReadFull(content, window[held:])
		if ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !ended {
			return nil, err
		}
		text := window[:held+count]
		// A match that starts in the last bytes may go on in the next window, and is left for that.
		limit := len(text)
		if !ended {
			limit -= overlap
		}
		for at := 0; at < limit; {
			start, end := firstOf(text[at:], spellings)
			if start < 0 || at+start >= limit || len(matches) == most {
				line += bytes.Count(text[at:limit], []byte{'\n'})
				break
			}
			start, end = at+start, at+end
			line += bytes.Count(text[at:start], []byte{'\n'})
			before := text[max(0, start-around):start]
			after, _, _ := bytes.Cut(text[end:min(len(text), end+around)], []byte{'\n'})
			excerpt := slices.Concat(before[bytes.LastIndexByte(before, '\n')+1:], text[start:end], after)
			matches = append(matches, Match{Line: line, Text: string(bytes.ToValidUTF8(excerpt, []byte("\uFFFD")))})
			at, limit = end, max(limit, end)
			line += bytes.Count(text[start:at], []byte{'\n'})
		}
		held = copy(window, text[limit:])
	}
	return matches, nil
}

func firstOf(text []byte, spellings [][]byte) (start, end int) {
	start = -1
	for _, spelling := range spellings {
		if at := bytes.Index(text, spelling); at >= 0 && (start < 0 || at < start) {
			start, end = at, at+len(spelling)
		}
	}
	return start, end
}
