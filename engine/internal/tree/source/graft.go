package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

// Graft stores and returns the source root with each change's New entry at its path. A zero root is the
// empty tree. A directory that loses its last entry goes too, so grafting Diff(a, b) on a gives b.
func Graft(store Payloads, root events.Digest, changes []Change) (events.Digest, error) {
	return grafter{store: store, put: store.PutVersion}.run(root, changes)
}

// GraftKeepingDirectories is Graft, except that a directory stays when it loses its last entry. Each new directory is handed to put.
func GraftKeepingDirectories(store Payloads, put func([]byte) (events.Ref, error), root events.Digest, changes []Change) (events.Digest, error) {
	return grafter{store: store, put: func(node []byte, _ events.Ref) (events.Ref, error) { return put(node) }, keepEmptied: true}.run(root, changes)
}

type grafter struct {
	store       Payloads
	put         func(node []byte, previous events.Ref) (events.Ref, error)
	keepEmptied bool
}

func (g grafter) run(root events.Digest, changes []Change) (events.Digest, error) {
	ref, err := RootRef(g.store, root)
	if err == nil {
		ref, err = g.directory("", ref, changes)
	}
	return ref.SHA256, err
}

// directory makes changes whose paths are relative to dir.
func (g grafter) directory(dir string, ref events.Ref, changes []Change) (events.Ref, error) {
	tree, err := LoadNode(g.store, dir, ref)
	if err != nil {
		return events.Ref{}, err
	}
	entries := make(map[string]events.TreeEntry, len(tree))
	for _, entry := range tree {
		entries[entry.Name] = entry
	}
	below, placed := map[string][]Change{}, map[string]bool{}
	for _, change := range changes {
		switch name, rest, deeper := strings.Cut(change.Path, "/"); {
		case deeper:
			below[name] = append(below[name], Change{Path: rest, New: change.New})
		case change.New.Kind == 0:
			delete(entries, name)
		default:
			entries[name], placed[name] = events.TreeEntry{Name: name, Kind: change.New.Kind, Ref: change.New.Ref}, true
		}
	}
	for name, changes := range below {
		if placed[name] {
			continue // A leaf took the place of this directory.
		}
		before := subtree(entries[name])
		after, err := g.directory(Join(dir, name), before, changes)
		switch {
		case err != nil:
			return events.Ref{}, err
		case after != EmptyRef || g.keepEmptied:
			entries[name] = events.TreeEntry{Name: name, Kind: events.Directory, Ref: after}
		case before != EmptyRef:
			delete(entries, name)
		}
	}
	grafted := make(events.Tree, 0, len(entries))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		grafted = append(grafted, entries[name])
	}
	return g.put(grafted.Encode(), ref)
}

// IsFree reports whether a tree has nothing at a path, and no file above it.
func IsFree(store Payloads, tree events.Digest, path string) bool {
	for above := path; above != ""; above, _ = Split(above) {
		if entry, err := Lookup(store, tree, above); err != nil || entry.Kind != 0 {
			return err == nil && above != path && entry.Kind == events.Directory
		}
	}
	return true
}
