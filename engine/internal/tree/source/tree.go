package source

import (
	"io/fs"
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

// Omitted is something on disk that a capture did not select. A directory's path ends in a slash, and stands for all that is in it.
type Omitted struct {
	Path string
	// Credential says that it looks like one, and Excluded that the user asked for it never to be recorded.
	Credential, Excluded bool
}

// Permissions are those of a captured file or directory. No tree holds them.
type Permissions struct {
	Path string
	Mode fs.FileMode
	// Content is that of a file.
	Content events.Ref
}

// UsualMode is the mode of something that is no more or less private than the directory that holds it.
func UsualMode(kind events.Kind, directory fs.FileMode) fs.FileMode {
	if kind == events.File {
		return directory & 0o666
	}
	return directory.Perm()
}
