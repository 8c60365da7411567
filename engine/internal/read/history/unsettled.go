package history

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// addLoggedTurns gives a session the events of the turns that are only in its logs so far. A turn that is
// still under way gets an end too, so every reader and an export see a whole run. All of it stays in memory.
func (h *History) addLoggedTurns(turns []turnlog.Turn) error {
	control, mismatch := Fold(h.events, nil)
	if mismatch != nil || len(turns) == 0 {
		return nil //nolint:nilerr // Whoever folds the history reports the mismatch.
	}
	h.store, h.journalled = Layer(h.store, newMemory()), len(h.events)
	supplier := &turnlog.Supplier{Turns: turns, Store: h.store, State: control.State, EndOpen: true}
	for {
		data, err := supplier.Supply(context.Background(), control.Next())
		if data == nil {
			return err
		}
		last := h.events[len(h.events)-1]
		event, err := events.VersionOf(h.events).New(last.Seq+1, last.Hash(), supplier.At, data)
		if err != nil {
			return err
		}
		if err := control.Apply(event.Data); err != nil {
			return err
		}
		h.events = append(h.events, event)
	}
}

// Journalled counts the events that will never change. Any after them are those of a session's latest turns, as they stand now.
func (h *History) Journalled() int { return cmp.Or(h.journalled, len(h.events)) }

// turnIsOpen reports whether the history ends in a turn that is still under way.
func (h *History) turnIsOpen() bool {
	end, ok := h.events[len(h.events)-1].Data.(*events.DispatchFinished)
	return ok && h.journalled > 0 && end.Reason == turnlog.ReasonOpen
}

// memory is a store for the few payloads of such events.
type memory struct {
	mutex    sync.Mutex
	payloads map[events.Digest][]byte
}

func newMemory() *memory { return &memory{payloads: map[events.Digest][]byte{}} }

func (m *memory) Size(digest events.Digest) (int64, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	data, ok := m.payloads[digest]
	return int64(len(data)), ok
}

func (m *memory) Read(ref events.Ref) ([]byte, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	data, ok := m.payloads[ref.SHA256]
	if !ok || int64(len(data)) != ref.Size {
		return nil, refusal.New(refusal.Payload, "The payload %s is missing.", ref.SHA256.Short())
	}
	return data, nil
}

func (m *memory) Open(ref events.Ref) (io.ReadCloser, error) {
	data, err := m.Read(ref)
	return io.NopCloser(bytes.NewReader(data)), err
}

func (m *memory) Put(data []byte) (events.Ref, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	ref := events.RefTo(data)
	m.payloads[ref.SHA256] = bytes.Clone(data)
	return ref, nil
}

func (m *memory) PutFrom(r io.ReadSeeker) (events.Ref, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return events.Ref{}, err
	}
	return m.Put(data)
}

func (m *memory) PutVersion(data []byte, _ events.Ref) (events.Ref, error) { return m.Put(data) }

func (m *memory) PutVersionFrom(r io.ReadSeeker, _ events.Ref) (events.Ref, error) {
	return m.PutFrom(r)
}

func (m *memory) Verify(_ context.Context, refs []events.Ref) ([]events.Ref, error) {
	return slices.DeleteFunc(slices.Clone(refs), func(ref events.Ref) bool {
		_, err := m.Read(ref)
		return err == nil
	}), nil
}
