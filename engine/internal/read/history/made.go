package history

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// Of returns the history of events that were just made, and whose payloads are in the store. It must not be closed.
func Of(made []events.Event, store Verifiable) *History { return &History{events: made, store: store} }

// Holding is [Of] for a history whose Close releases what its store reads.
func Holding(made []events.Event, store Verifiable, files io.Closer) *History {
	return &History{events: made, store: store, closer: files}
}

// openImport opens a recording whose payloads are in the pack that a repository's imports share.
func openImport(given, dir string) (*History, error) {
	recording, err := journal.OpenRecording(dir)
	if err != nil {
		return nil, err
	}
	store, err := journal.OpenStore(filepath.Dir(dir))
	if err := errors.Join(err, recording.Close()); err != nil {
		return nil, err
	}
	return checked(&History{Given: given, Dir: dir, events: recording.Events(), store: store.Pack(), closer: store})
}

// Original returns the position that a point had in its own session, if this history is made of several. It is zero otherwise.
func (h *History) Original(point Point) Position {
	if point.Dispatch == "" || h.StartOf(point) >= len(h.events) {
		return Position{}
	}
	activity, _ := h.events[h.StartOf(point)].Activity()
	return originalOf(*cmp.Or(activity.Notes, &events.Notes{}), point)
}

func originalOf(notes events.Notes, point Point) Position {
	original := ParsePosition(notes.Position)
	if point.Dispatch = events.DispatchID(original.At); point.Tool > 0 && !original.IsZero() {
		point.Tool += notes.Skipped
		original.At = point.String()
	}
	return original
}

// SharesPack reports whether two histories are sessions of one store, or imports of one.
func (h *History) SharesPack(other *History) bool {
	return filepath.Dir(h.Dir) == filepath.Dir(other.Dir) && (rundir.IsSession(h.Dir) || rundir.IsImport(h.Dir))
}

// DescribeOriginal is [History.Describe], but names a turn or call of a joined history as its own session does.
func (h *History) DescribeOriginal(point Point) string {
	text, original := h.Describe(point), h.Original(point)
	switch {
	case original.IsZero():
		return text
	case point.Tool > 0:
		return original.String() + strings.TrimPrefix(text, point.String())
	}
	return "an edit at the end of " + original.String()
}
