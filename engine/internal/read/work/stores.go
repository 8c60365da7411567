package work

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// stores reads the payloads of several runs, and opens as few of them as it can.
type stores struct {
	open []*history.History
	// made holds the versions of files that no run has.
	made map[events.Ref][]byte
}

// of returns a store that has a call's trees. Most sessions share one.
func (s *stores) of(turn catalog.Turn, call history.Call) (source.Payloads, error) {
	for _, saved := range slices.Backward(s.open) {
		_, hasFrom := saved.Store().Size(call.From)
		if _, hasTo := saved.Store().Size(call.To); hasFrom && hasTo && saved.IsRun() || saved.Dir == turn.Dir {
			return saved.Store(), nil
		}
	}
	saved, err := history.Open(turn.Dir)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", turn.Name, err)
	}
	s.open = append(s.open, saved)
	return saved.Store(), nil
}

// changesOf returns what a call changed itself.
func (s *stores) changesOf(turn catalog.Turn, call history.Call) ([]source.Change, error) {
	if len(call.Paths) == 0 {
		return nil, nil
	}
	store, err := s.of(turn, call)
	if err != nil {
		return nil, err
	}
	own := map[string]bool{}
	for _, path := range call.Paths {
		own[path] = true
	}
	changes, err := source.Diff(store, call.From, call.To)
	return slices.DeleteFunc(changes, func(change source.Change) bool { return !own[change.Path] || !source.OfFile(change) }), err
}

// Open streams a payload from whichever run has it.
func (s *stores) Open(ref events.Ref) (io.ReadCloser, error) {
	if content, made := s.made[ref]; made {
		return io.NopCloser(bytes.NewReader(content)), nil
	}
	has := func(saved *history.History) bool {
		_, stored := saved.Store().Size(ref.SHA256)
		return stored
	}
	return s.open[max(0, slices.IndexFunc(s.open, has))].Store().Open(ref) // If none has, the first says that it is missing.
}

// Close releases the runs.
func (s *stores) Close() (err error) {
	for _, saved := range s.open {
		err = errors.Join(err, saved.Close())
	}
	return err
}
