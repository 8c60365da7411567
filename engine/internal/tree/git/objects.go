package git

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"runtime"
	"slices"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
	"golang.org/x/sync/errgroup"
)

var modes = map[events.Kind]string{
	events.File: "100644", events.Executable: "100755", events.Symlink: "120000", events.Directory: "40000",
}

var kinds = map[string]events.Kind{"100644": events.File, "100755": events.Executable, "120000": events.Symlink}

// gitlink is the mode of a submodule.
const gitlink = "160000"

func topTree(store source.Reader, root events.Digest) (events.Ref, error) {
	size, ok := store.Size(root)
	if !ok {
		return events.Ref{}, refusal.New(refusal.Payload, "The source %s is missing from the payloads.", root.Short())
	}
	return events.Ref{SHA256: root, Size: size}, nil
}

func readTree(store source.Reader, ref events.Ref, depth int) (events.Tree, error) {
	if depth > events.MaxTreeDepth {
		return nil, refusal.New(refusal.Limit, "The source is deeper than the limit of %d directories.", events.MaxTreeDepth)
	}
	if ref.Size > events.MaxDocument {
		return nil, refusal.New(refusal.Limit, "The tree %s is larger than the limit of 64 MiB.", ref.SHA256.Short())
	}
	data, err := store.Read(ref)
	if err != nil {
		return nil, err
	}
	return events.DecodeTree(data)
}

// copyPayload streams one payload through buffer.
func copyPayload(dst io.Writer, store source.Reader, ref events.Ref, buffer []byte) error {
	content, err := store.Open(ref)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(dst, content, buffer)
	return errors.Join(err, content.Close())
}

// hasher computes the ids that Git would give to recorded files and directories.
type hasher struct {
	store   source.Reader
	newHash func() hash.Hash
	// Each payload is hashed once, however often a source names it.
	blobs, trees map[events.Ref][]byte
	buffer       []byte
}

func newHasher(store source.Reader, format events.ObjectFormat) (*hasher, error) {
	h := &hasher{store: store, blobs: map[events.Ref][]byte{}, trees: map[events.Ref][]byte{}, buffer: make([]byte, 64<<10)}
	switch format {
	case events.ObjectFormatSHA1:
		h.newHash = sha1.New
	case events.ObjectFormatSHA256:
		h.newHash = sha256.New
	default:
		return nil, fmt.Errorf("%q is not one of Git's object formats", format)
	}
	return h, nil
}

func (h *hasher) start(kind string, size int64) hash.Hash {
	sum := h.newHash()
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

func (h *hasher) object(kind string, body []byte) []byte {
	sum := h.start(kind, int64(len(body)))
	sum.Write(body)
	return sum.Sum(nil)
}

func (h *hasher) source(root events.Digest) ([]byte, error) {
	top, err := topTree(h.store, root)
	if err != nil {
		return nil, err
	}
	id, err := h.tree(top, 0)
	if id == nil && err == nil {
		id = h.object("tree", nil)
	}
	return id, err
}

// tree returns nil for a directory with no file below it, which Git leaves out.
func (h *hasher) tree(ref events.Ref, depth int) ([]byte, error) {
	if id, known := h.trees[ref]; known {
		return id, nil
	}
	tree, err := readTree(h.store, ref, depth)
	if err != nil {
		return nil, err
	}
	sortAsGit(tree)
	var body, id []byte
	for _, entry := range tree {
		if entry.Kind == events.Directory {
			id, err = h.tree(entry.Ref, depth+1)
		} else {
			id, err = h.blob(entry.Ref)
		}
		if err != nil {
			return nil, err
		}
		if id != nil {
			body = fmt.Appendf(body, "%s %s\x00%s", modes[entry.Kind], entry.Name, id)
		}
	}
	if h.trees[ref] = nil; body != nil {
		h.trees[ref] = h.object("tree", body)
	}
	return h.trees[ref], nil
}

func (h *hasher) blob(ref events.Ref) ([]byte, error) {
	if h.blobs[ref] == nil {
		sum := h.start("blob", ref.Size)
		if err := copyPayload(sum, h.store, ref, h.buffer); err != nil {
			return nil, err
		}
		h.blobs[ref] = sum.Sum(nil)
	}
	return h.blobs[ref], nil
}

// inShares splits objects into consecutive shares, and calls do for all of them at once. Each call gets
// a hasher of its own, and the ids of blobs that it notes become h's.
func (h *hasher) inShares(objects []object, do func(own *hasher, share []object) error) error {
	const leastShare = 256
	shares := min(runtime.GOMAXPROCS(0), 3) // Each works in another block of the store, whose cache holds few.
	var group errgroup.Group
	var hashers []*hasher
	for share := range slices.Chunk(objects, max(leastShare, 1+len(objects)/shares)) {
		own := &hasher{store: h.store, newHash: h.newHash, blobs: map[events.Ref][]byte{}, buffer: make([]byte, len(h.buffer))}
		hashers = append(hashers, own)
		group.Go(func() error { return do(own, share) })
	}
	err := group.Wait()
	for _, own := range hashers {
		maps.Copy(h.blobs, own.blobs)
	}
	return err
}

// hashBlobs works out the ids of many files at once, so that [hasher.blob] knows them.
func (h *hasher) hashBlobs(files map[string]events.TreeEntry) error {
	var blobs []object
	// In this order the files lie side by side in the store, so each of its blocks is expanded once.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		blobs = append(blobs, object{payload: files[name].Ref})
	}
	return h.inShares(blobs, func(own *hasher, share []object) error {
		for _, each := range share {
			if _, err := own.blob(each.payload); err != nil {
				return err
			}
		}
		return nil
	})
}

// sortAsGit orders a directory as if its name ended in a slash.
func sortAsGit(tree events.Tree) {
	key := func(entry events.TreeEntry) string {
		if entry.Kind == events.Directory {
			return entry.Name + "/"
		}
		return entry.Name
	}
	slices.SortFunc(tree, func(a, b events.TreeEntry) int { return cmp.Compare(key(a), key(b)) })
}
