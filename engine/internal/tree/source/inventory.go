package source

import (
	"bytes"

	"github.com/autocode/autocode/events"
)

// Inventory validates the trees of a stranger's recording and lists their
// payloads. It reads each distinct directory once over all calls, so similar
// trees cost what they changed and a tree bomb is measured without expanding it.
// It is not safe for concurrent use.
type Inventory struct {
	store    Payloads
	visited  map[events.Ref]bool
	links    map[events.Ref]bool
	measured map[events.Ref]measure
}

// measure is all that a valid directory can add to another tree's faults.
type measure struct {
	Extent
	// autocode is an entry's name that is allowed anywhere but at the top.
	autocode string
}

// NewInventory returns an inventory that has seen nothing.
func NewInventory(store Payloads) *Inventory {
	return &Inventory{store: store, visited: map[events.Ref]bool{}, links: map[events.Ref]bool{}, measured: map[events.Ref]measure{}}
}

// Add validates one source. It calls visit for each payload that no call has
// seen yet, in tree order: the top with the path "", and a directory before it
// is read. The error is visit's, or a "limit", "format" or "payload" refusal.
//
// A missing directory is refused. Whether a file's or link's payload exists and
// is intact is for visit to find out, since it may be able to recover it.
func (i *Inventory) Add(root events.Digest, visit func(path string, entry events.TreeEntry) error) error {
	size, found := i.store.Size(root)
	if !found {
		return missing("", root)
	}
	top := events.TreeEntry{Kind: events.Directory, Ref: events.Ref{SHA256: root, Size: size}}
	return (&survey{Inventory: i, visit: visit}).entry("", top, 0)
}

// survey is one call of Add.
type survey struct {
	*Inventory
	visit func(string, events.TreeEntry) error
	total Extent
}

func (s *survey) count(dir, name string, more Extent) error {
	s.total.Add(more)
	if limit := s.total.Exceeded(); limit != "" {
		return PastLimit(Join(dir, name), limit)
	}
	return nil
}

func (s *survey) entry(dir string, entry events.TreeEntry, depth int) error {
	own := Extent{Bytes: entry.Ref.Size, Depth: depth}
	if entry.Kind == events.Directory {
		own.Bytes = 0
		if entry.Ref.Size > events.MaxDocument {
			return PastLimit(Join(dir, entry.Name), NodeLimit)
		}
	}
	if err := s.count(dir, entry.Name, own); err != nil {
		return err
	}
	if !s.visited[entry.Ref] {
		path := Join(dir, entry.Name)
		if size, found := s.store.Size(entry.Ref.SHA256); found && size != entry.Ref.Size {
			return wrongSize(path, entry.Ref, size)
		}
		if err := s.visit(path, entry); err != nil {
			return err
		}
		s.visited[entry.Ref] = true
	}
	switch entry.Kind {
	case events.Directory:
		return s.directory(dir, entry, depth)
	case events.Symlink:
		return s.link(dir, entry)
	}
	return nil
}

func (s *survey) directory(parent string, self events.TreeEntry, depth int) error {
	if known, found := s.measured[self.Ref]; found {
		if depth == 0 && known.autocode != "" {
			return ReservedName(known.autocode)
		}
		known.Depth += depth
		return s.count(parent, self.Name, known.Extent)
	}
	dir, before := Join(parent, self.Name), s.total
	tree, err := readNode(s.store, dir, self.Ref)
	if err != nil {
		return err
	}
	// Counting a listing at once bounds the entries that are held in memory on the way down.
	if err := s.count(parent, self.Name, Extent{Entries: int64(len(tree))}); err != nil {
		return err
	}
	var m measure
	for _, entry := range tree {
		if isAutocode(entry.Name) {
			if m.autocode = entry.Name; depth == 0 {
				return ReservedName(entry.Name)
			}
		}
		if err := s.entry(dir, entry, depth+1); err != nil {
			return err
		}
		m.Depth = max(m.Depth, 1)
		if entry.Kind == events.Directory {
			m.Depth = max(m.Depth, 1+s.measured[entry.Ref].Depth)
		}
	}
	m.Entries, m.Bytes = s.total.Entries-before.Entries, s.total.Bytes-before.Bytes
	s.measured[self.Ref] = m
	return nil
}

func (s *survey) link(dir string, entry events.TreeEntry) error {
	if _, found := s.store.Size(entry.Ref.SHA256); !found || s.links[entry.Ref] {
		return nil
	}
	_, err := ReadTarget(s.store, Join(dir, entry.Name), entry.Ref)
	s.links[entry.Ref] = err == nil
	return err
}

// ReadTarget returns where the link at path leads.
func ReadTarget(store Payloads, path string, ref events.Ref) (string, error) {
	target, err := store.Read(ref)
	if err != nil {
		return "", Failure("read", path, err)
	}
	if bytes.IndexByte(target, 0) >= 0 {
		return "", Malformed(path, "is a link whose target holds a NUL byte")
	}
	return string(target), nil
}
