package worktree

import (
	"io"

	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// versioned is a store that can save space by knowing what a payload replaces.
type versioned interface {
	PutVersion(data []byte, previous events.Ref) (events.Ref, error)
	PutVersionFrom(r io.ReadSeeker, previous events.Ref) (events.Ref, error)
}

type unversioned struct{ source.Store }

func (s unversioned) PutVersion(data []byte, _ events.Ref) (events.Ref, error) { return s.Put(data) }

func (s unversioned) PutVersionFrom(r io.ReadSeeker, _ events.Ref) (events.Ref, error) {
	return s.PutFrom(r)
}

func versions(store source.Store) versioned {
	if able, is := store.(versioned); is {
		return able
	}
	return unversioned{store}
}
