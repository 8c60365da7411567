package history

import (
	"slices"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// InPackOrder puts what names other payloads first and together, so that listing the payloads expands few blocks.
func InPackOrder(payloads []Payload) []Payload {
	return slices.SortedStableFunc(slices.Values(payloads), func(a, b Payload) int { return a.Rank() - b.Rank() })
}

// Versions lists payloads for a recording. Each file or directory names the one before it at the same path as its previous version.
func Versions(payloads []Payload) []journal.Payload {
	type slot struct{ part, path string }
	latest := map[slot]events.Ref{}
	list := make([]journal.Payload, len(payloads))
	for n, payload := range payloads {
		list[n].Ref = payload.Ref
		if at := (slot{payload.Part, payload.Path}); at.part == PartFile || at.part == PartDirectory {
			list[n].Previous, latest[at] = latest[at], payload.Ref
		}
	}
	return list
}
