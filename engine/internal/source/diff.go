package source

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

// Change is a difference in one leaf of a source: a file, a link or an empty
// directory. A zero entry means that there is no leaf at the path. So a
// directory that loses its last file appears as a new, empty one.
type Change struct {
	// Path has slashes and is relative to the workspace.
	Path     string
	Old, New events.TreeEntry
}

// Diff lists the changes between two sources, sorted by path. It reads only the
// directories that differ. A zero digest is the empty tree.
func Diff(store Store, from, to events.Digest) ([]Change, error) {
	before, err := RootRef(store, from)
	if err != nil {
		return nil, err
	}
	after, err := RootRef(store, to)
	if err != nil {
		return nil, err
	}
	return DiffUnstored(store, nil, before, after)
}

// DiffUnstored is Diff for sources of which some directories are not in the store, but in unstored.
func DiffUnstored(store Store, unstored map[events.Ref]events.Tree, before, after events.Ref) ([]Change, error) {
	d := differ{store: store, unstored: unstored}
	if err := d.directory("", before, after, 1); err != nil {
		return nil, err
	}
	slices.SortFunc(d.changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return d.changes, nil
}

type differ struct {
	store    Store
	unstored map[events.Ref]events.Tree
	changes  []Change
	visited  int
}

func (d *differ) load(path string, ref events.Ref) (events.Tree, error) {
	if tree, found := d.unstored[ref]; found {
		return tree, nil
	}
	return LoadNode(d.store, path, ref)
}

func (d *differ) directory(dir string, before, after events.Ref, depth int) error {
	if before == after {
		return nil
	}
	if depth > events.MaxTreeDepth {
		return PastLimit(dir, DepthLimit)
	}
	left, err := d.load(dir, before)
	if err != nil {
		return err
	}
	right, err := d.load(dir, after)
	if err != nil {
		return err
	}
	for len(left) > 0 || len(right) > 0 {
		var name string
		var a, b events.TreeEntry
		takeLeft := len(right) == 0 || len(left) > 0 && left[0].Name <= right[0].Name
		if takeLeft {
			name, a, left = left[0].Name, left[0], left[1:]
		}
		if len(right) > 0 && (!takeLeft || right[0].Name == name) {
			name, b, right = right[0].Name, right[0], right[1:]
		}
		if a == b {
			continue
		}
		path := Join(dir, name)
		if d.visited++; d.visited > 2*events.MaxTreeEntries {
			return PastLimit(path, EntriesLimit)
		}
		if Leaf(a) != Leaf(b) {
			d.changes = append(d.changes, Change{Path: path, Old: Leaf(a), New: Leaf(b)})
		}
		if err := d.directory(path, subtree(a), subtree(b), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Leaf returns the zero entry for a directory that holds something, and any other entry as it is.
func Leaf(entry events.TreeEntry) events.TreeEntry {
	if subtree(entry) != EmptyRef {
		return events.TreeEntry{}
	}
	return entry
}
