package history

import (
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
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

// CopyPayloads gives a store the payloads that it lacks. A file or directory is stored as a change to the one before it at its path.
func CopyPayloads(to source.Payloads, from source.Opener, payloads []Payload) error {
	for _, payload := range Versions(payloads) {
		if _, has := to.Size(payload.Ref.SHA256); !has {
			if err := copyPayload(to, from, payload); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyPayload(to source.Payloads, from source.Opener, payload journal.Payload) error {
	const inMemory = 4 << 20
	content, err := from.Open(payload.Ref)
	if err != nil {
		return err
	}
	defer content.Close()
	if payload.Ref.Size <= inMemory {
		data, err := io.ReadAll(content)
		if err == nil {
			_, err = to.PutVersion(data, payload.Previous)
		}
		return err
	}
	file, err := spool.New()
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, content)
	if err == nil {
		_, err = to.PutVersionFrom(io.NewSectionReader(file, 0, size), payload.Previous)
	}
	return err
}
