package source

import (
	"io"
	"sync"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Reader gives payloads, and is safe for concurrent use. Reads are verified and
// fail with a "payload" refusal. The empty payload always exists.
type Reader interface {
	Size(events.Digest) (int64, bool)
	Read(events.Ref) ([]byte, error)
	Opener
}

// Opener streams one payload.
type Opener interface {
	Open(events.Ref) (io.ReadCloser, error)
}

// Payloads is a [Reader] that also takes new payloads.
type Payloads interface {
	Reader
	// Put stores a payload unless it is there already, and keeps no reference to the slice.
	Put([]byte) (events.Ref, error)
	// PutFrom is Put for a payload too large to hold in memory.
	PutFrom(io.ReadSeeker) (events.Ref, error)
	// PutVersion and PutVersionFrom are for a payload that replaces previous, which is only a hint for saving space.
	PutVersion(data []byte, previous events.Ref) (events.Ref, error)
	PutVersionFrom(r io.ReadSeeker, previous events.Ref) (events.Ref, error)
}

// EmptyRef names the empty payload, which is also the empty directory.
var EmptyRef = events.RefTo(nil)

// RootRef completes the name of a source. The zero digest is the empty tree.
func RootRef(store Payloads, root events.Digest) (events.Ref, error) {
	if root.IsZero() {
		return EmptyRef, nil
	}
	size, found := store.Size(root)
	if !found {
		return events.Ref{}, missing("", root)
	}
	return events.Ref{SHA256: root, Size: size}, nil
}

// CheckStored refuses a payload that the store lacks, or holds with another size.
func CheckStored(store Payloads, path string, ref events.Ref) error {
	size, found := store.Size(ref.SHA256)
	if !found {
		return missing(path, ref.SHA256)
	}
	if size != ref.Size {
		return wrongSize(path, ref, size)
	}
	return nil
}

// readNode reads and validates the directory at path.
func readNode(store Payloads, path string, ref events.Ref) (events.Tree, error) {
	if ref.Size > events.MaxDocument {
		return nil, PastLimit(path, NodeLimit)
	}
	if err := CheckStored(store, path, ref); err != nil {
		return nil, err
	}
	data, err := store.Read(ref)
	if err != nil {
		return nil, Failure("read", path, err)
	}
	tree, err := events.DecodeTree(data)
	if refused := refusal.As(err); refused != nil && len(refused.Paths) == 1 {
		refused.Paths[0] = Join(path, refused.Paths[0])
	}
	if err != nil {
		return nil, Failure("read", path, err)
	}
	for _, entry := range tree {
		if isGit(entry.Name) {
			return nil, ReservedName(Join(path, entry.Name))
		}
	}
	return tree, nil
}

// LoadNode is readNode through a cache. The caller must not change the tree.
func LoadNode(store Payloads, path string, ref events.Ref) (events.Tree, error) {
	if ref == EmptyRef || ref.IsZero() {
		return nil, nil
	}
	if tree := nodes.get(ref); tree != nil {
		return tree, CheckStored(store, path, ref)
	}
	tree, err := readNode(store, path, ref)
	if err == nil {
		nodes.put(ref, tree)
	}
	return tree, err
}

// nodes serves every store, since a digest means the same in all of them.
var nodes nodeCache

// nodeCache keeps recently used directories, in two generations of bounded size.
type nodeCache struct {
	mu         sync.Mutex
	young, old map[events.Ref]events.Tree
	youngBytes int64
}

const generationBytes = 4 << 20

func (c *nodeCache) get(ref events.Ref) events.Tree {
	c.mu.Lock()
	young, old := c.young[ref], c.old[ref]
	c.mu.Unlock()
	if young != nil || old == nil {
		return young
	}
	c.put(ref, old)
	return old
}

func (c *nodeCache) put(ref events.Ref, tree events.Tree) {
	if ref.Size > generationBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.youngBytes+ref.Size > generationBytes {
		c.young, c.old, c.youngBytes = map[events.Ref]events.Tree{}, c.young, 0
	}
	c.young[ref] = tree
	c.youngBytes += ref.Size
}
