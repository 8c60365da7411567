package journal

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A chain is events whose numbers and links have been verified.
type chain struct {
	events []events.Event
	// taken counts the events before those, which the chain has handed over.
	taken int
	// version is the one that the first event names.
	version events.Version
	// head is the hash of the last event, and zero if there is none.
	head events.Digest
}

// extend decodes lines in parallel and links them on. A refusal is that of the earliest bad line.
func (c *chain) extend(lines [][]byte) error {
	const share = 64
	if c.count() == 0 && len(lines) > 1 { // The first event says in which format the others are.
		if err := c.extend(lines[:1]); err != nil {
			return err
		}
		lines = lines[1:]
	}
	base, version := c.count(), cmp.Or(c.version, events.Newest())
	c.events = slices.Grow(c.events, len(lines))
	decoded := c.events[len(c.events):][:len(lines)]
	hashes, faults := make([]events.Digest, len(lines)), make([]error, len(lines))
	var next atomic.Int64
	var failed atomic.Bool
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 1+len(lines)/share) {
		workers.Go(func() {
			for !failed.Load() {
				start := int(next.Add(share)) - share
				if start >= len(lines) {
					return
				}
				for i := start; i < min(start+share, len(lines)); i++ {
					hashes[i] = events.Sum(lines[i])
					if decoded[i], faults[i] = version.Decode(lines[i]); faults[i] != nil {
						failed.Store(true)
						return
					}
				}
			}
		})
	}
	workers.Wait()
	for i, event := range decoded {
		if faults[i] != nil {
			return refusal.As(faults[i]).At(base + i + 1)
		}
		if err := c.link(event, hashes[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *chain) count() int { return c.taken + len(c.events) }

// take hands over the events so far. The chain goes on from the last of them.
func (c *chain) take() []events.Event {
	taken := c.events
	c.events, c.taken = nil, c.count()
	return taken
}

// link adds the event that has this hash.
func (c *chain) link(event events.Event, hash events.Digest) error {
	switch seq := c.count() + 1; {
	case event.Seq != seq:
		return refusal.New(refusal.Format, "Event %d stands where event %d is due: events were lost, added or reordered.", event.Seq, seq).At(seq)
	case event.Prev != c.head:
		return refusal.New(refusal.Format, "The chain is broken: event %d was changed, or event %d does not follow it.", seq-1, seq).
			At(seq).Between(event.Prev.String(), c.head.String())
	case bytes.IndexByte(event.Line, '\n') >= 0:
		return refusal.New(refusal.Format, "The event takes more than one line.").At(seq)
	}
	if c.events, c.head = append(c.events, event), hash; event.Seq == 1 {
		c.version = events.VersionOf(c.events)
	}
	return nil
}

func linesOf(history []events.Event) [][]byte {
	lines := make([][]byte, len(history))
	for i, event := range history {
		lines[i] = event.Line
	}
	return lines
}

// headOf is the hash of the last event, and zero if there is none.
func headOf(history []events.Event) events.Digest {
	if len(history) == 0 {
		return events.Digest{}
	}
	return history[len(history)-1].Hash()
}

func tooManyEvents() error {
	return refusal.New(refusal.Limit, "The run is past the limit of 1,000,000 events.")
}
