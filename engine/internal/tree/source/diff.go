package source

import (
	"cmp"

	"github.com/autocode/autocode/events"
)

// Change is a difference in one leaf of a source: a file, a link or an empty
// directory. A zero entry means that there is no leaf at the path. So a
// directory that loses its last file appears as a new, empty one.
type Change struct {
	// Path has slashes and is relative to the workspace.
	Path     string
	Old, New events.TreeEntry
	// RenamedFrom is the path that Old had, in a list whose renames have been joined for reading.
	RenamedFrom string
}

// OldPath is where the file was before the change.
func (c Change) OldPath() string { return cmp.Or(c.RenamedFrom, c.Path) }

// OfFile reports whether a change has a file or a link on either side.
func OfFile(c Change) bool { return c.Old.IsFile() || c.New.IsFile() }

// Diff lists the changes between two sources, sorted by path. It reads only the
// directories that differ. A zero digest is the empty tree.
func Diff(store Payloads, from, to events.Digest) ([]Change, error) {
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

// maxListedPaths bounds the bytes of the paths in a list of changes. A few kilobytes of
// shared subtrees can name a million paths of 64 KiB each, and keep every limit of a tree.
const maxListedPaths = 1 << 30

// DiffUnstored is Diff for sources of which some directories are not in the store, but in unstored.
func DiffUnstored(store Payloads, unstored map[events.Ref]events.Tree, before, after events.Ref) ([]Change, error) {
	var changes []Change
	listed := 0
	d := differ{store: store, unstored: unstored, visit: func(change Change) error {
		if listed += len(change.Path); listed > maxListedPaths {
			return PastLimit(change.Path, "1 GiB for the paths that differ between two trees")
		}
		changes = append(changes, change)
		return nil
	}}
	if err := d.directory("", before, after, 1); err != nil {
		return nil, err
	}
	return changes, nil
}

// WalkDiff visits what Diff would list, in the same order, and holds none of it.
// The effort is about the bytes that it handled, for a caller that must bound its work over many walks.
func WalkDiff(store Payloads, from, to events.Digest, visit func(Change) error) (effort int64, err error) {
	return (&differ{store: store, visit: visit}).walk(from, to)
}

func (d *differ) walk(from, to events.Digest) (effort int64, err error) {
	before, err := RootRef(d.store, from)
	if err != nil {
		return 0, err
	}
	after, err := RootRef(d.store, to)
	if err != nil {
		return 0, err
	}
	err = d.directory("", before, after, 1)
	return d.effort, err
}

type differ struct {
	store    Payloads
	unstored map[events.Ref]events.Tree
	visit    func(Change) error
	// enter, if set, stands in for directory below the top.
	enter   func(dir string, before, after events.Ref, depth int) error
	visited int
	effort  int64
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
	d.effort += 8 * int64(len(left)+len(right))
	// In the order of paths, what is below "a" comes after "a.txt", so a directory waits until its turn.
	type pair struct {
		name          string
		before, after events.Ref
	}
	var waiting []pair
	enter := d.enter
	if enter == nil {
		enter = d.directory
	}
	descend := func(upTo string) error {
		for len(waiting) > 0 && (upTo == "" || waiting[len(waiting)-1].name+"/" < upTo) {
			next := waiting[len(waiting)-1]
			waiting = waiting[:len(waiting)-1]
			if err := enter(Join(dir, next.name), next.before, next.after, depth+1); err != nil {
				return err
			}
		}
		return nil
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
		if err := descend(name); err != nil {
			return err
		}
		path := Join(dir, name)
		d.effort += 128 + int64(len(path))
		if d.visited++; d.visited > 2*events.MaxTreeEntries {
			return PastLimit(path, EntriesLimit)
		}
		if Leaf(a) != Leaf(b) {
			if err := d.visit(Change{Path: path, Old: Leaf(a), New: Leaf(b)}); err != nil {
				return err
			}
		}
		if subtree(a) != subtree(b) {
			waiting = append(waiting, pair{name, subtree(a), subtree(b)})
		}
	}
	return descend("")
}

// Leaf returns the zero entry for a directory that holds something, and any other entry as it is.
func Leaf(entry events.TreeEntry) events.TreeEntry {
	if subtree(entry) != EmptyRef {
		return events.TreeEntry{}
	}
	return entry
}
