package history

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// addLogs adds what is only in a run's logs so far. A task gets the steps of its dispatch under way, and a session
// the events of its latest turns. A turn that is still under way gets an end too, so every reader and an export
// see a whole run. All of it stays in memory.
func (h *History) addLogs(turns []turnlog.Turn) error {
	if started, ok := h.events[len(h.events)-1].Data.(*events.DispatchStarted); ok {
		h.pending = rundir.OldSteps(h.Dir, started.ID())
	}
	if len(turns) == 0 {
		return nil
	}
	draft, mismatch := NewDraft(h.events)
	if mismatch != nil {
		return nil //nolint:nilerr // Whoever folds the history reports the mismatch.
	}
	h.store, h.local = Layer(h.store, newMemory()), map[events.DispatchID][]turnlog.Local{}
	if last := turns[len(turns)-1]; last.OfTask() {
		if request := draft.Next(); request.Kind == controller.Finish && last.Turn > draft.State().Dispatches {
			work, _ := WorkOfTask(h.store, request.Dispatch, request.Dispatch.Source, last.Notes, h.Created().Version()) // Steps that are damaged are left out.
			h.pending, h.pendingNotes, h.local[request.Dispatch.ID()] = work.Steps, work.Notes, work.Local
		}
		return nil
	}
	supplier := &turnlog.Supplier{Turns: turns, Store: h.store, State: draft.State, EndOpen: true, Keep: func(dispatch events.DispatchID, local []turnlog.Local) error {
		h.local[dispatch] = local
		return nil
	}}
	draft.Clock = func() time.Time { return supplier.At }
	err := Advance(context.Background(), draft, supplier)
	h.journalled, h.events, h.open = len(h.events), draft.Events, supplier.Open
	return err
}

// Journalled counts the events that will never change. Any after them are those of a session's latest turns, as they stand now.
func (h *History) Journalled() int { return cmp.Or(h.journalled, len(h.events)) }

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
