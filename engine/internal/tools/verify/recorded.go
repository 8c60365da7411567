package verify

import (
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// RecordedTestChanges lists how the tests of a verified history's final tree differ from those of its first. It runs and writes nothing.
func RecordedTestChanges(h *history.History) ([]TestChange, error) {
	last, err := replay.Supplies{}.LastRoundOf(h)
	if err != nil {
		return nil, err
	}
	var rounds []replay.LastRound
	if last != nil {
		rounds = append(rounds, *last)
	}
	first, final := h.Created().Source, h.FinalTree()
	tests, err := findTests(discardingPuts{h.Store()}, first, final, rounds, nil)
	if err != nil {
		return nil, err
	}
	found, _, err := tests.compare(first, final)
	return found, err
}

// discardingPuts lets a testFinder work on a store that is only open for reading.
type discardingPuts struct{ source.Payloads }

func (discardingPuts) Put(data []byte) (events.Ref, error) { return events.RefTo(data), nil }
