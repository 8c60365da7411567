package source

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

// Walk visits every entry of a source in tree order, each directory before what it holds.
func Walk(store Payloads, root events.Digest, visit func(path string, entry events.TreeEntry) error) error {
	ref, err := RootRef(store, root)
	if err != nil {
		return err
	}
	var total Extent
	var walk func(dir string, ref events.Ref, depth int) error
	walk = func(dir string, ref events.Ref, depth int) error {
		tree, err := LoadNode(store, dir, ref)
		if err != nil {
			return err
		}
		for _, entry := range tree {
			path := Join(dir, entry.Name)
			total.Add(Extent{Entries: 1, Depth: depth})
			if limit := total.Exceeded(); limit != "" {
				return PastLimit(path, limit)
			}
			if err := visit(path, entry); err != nil {
				return err
			}
			if err := walk(path, subtree(entry), depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return walk("", ref, 1)
}

// Lookup returns the entry at a path with slashes, or the zero entry if there
// is none. It follows no link. The paths "" and "." name the top directory.
func Lookup(store Payloads, root events.Digest, path string) (events.TreeEntry, error) {
	ref, err := RootRef(store, root)
	if err != nil {
		return events.TreeEntry{}, err
	}
	entry, dir := events.TreeEntry{Kind: events.Directory, Ref: ref}, ""
	if path == "" || path == "." {
		return entry, nil
	}
	for name := range strings.SplitSeq(path, "/") {
		tree, err := LoadNode(store, dir, subtree(entry))
		if err != nil {
			return events.TreeEntry{}, err
		}
		entry, dir = Find(tree, name), Join(dir, name)
	}
	return entry, nil
}

// Find returns the entry of one directory that has the name, or the zero entry.
func Find(tree events.Tree, name string) events.TreeEntry {
	i, found := slices.BinarySearchFunc(tree, name, func(e events.TreeEntry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return events.TreeEntry{}
	}
	return tree[i]
}

// subtree names what is below an entry, which for a file or a link is the empty tree.
func subtree(entry events.TreeEntry) events.Ref {
	if entry.Kind != events.Directory {
		return EmptyRef
	}
	return entry.Ref
}

// Extent is what the limits measure in a tree: its entries, directories
// included; the bytes of its files and links; and the names in its longest path.
type Extent struct {
	Entries, Bytes int64
	Depth          int
}

// Add counts another part of the same tree.
func (e *Extent) Add(other Extent) {
	e.Entries += other.Entries
	e.Bytes += other.Bytes
	e.Depth = max(e.Depth, other.Depth)
}

// Exceeded names a limit that e is past, or returns "".
func (e Extent) Exceeded() string {
	switch {
	case e.Entries > events.MaxTreeEntries:
		return EntriesLimit
	case e.Bytes > events.MaxTreeSize:
		return SizeLimit
	case e.Depth > events.MaxTreeDepth:
		return DepthLimit
	}
	return ""
}
