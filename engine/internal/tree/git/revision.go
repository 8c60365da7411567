package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/events"
)

// Revision is the payloads that a commit gives: its files as Git has them, the directories of the source that those
// make, and the commit object. It is not safe for concurrent use.
type Revision struct {
	ID events.CommitID
	// Entries have whole paths as their names. The commit object has neither a name nor a kind.
	Entries []events.TreeEntry

	ctx   context.Context
	blobs blobReader
	// ids names the blob of each file, and held has the other payloads.
	ids   map[events.Ref]string
	held  map[events.Ref][]byte
	given map[events.Ref]bool
}

// OpenRevision hashes every file of a commit. The caller owes a Close.
func OpenRevision(ctx context.Context, dir string, id events.CommitID) (*Revision, error) {
	return Hashes{}.OpenRevision(ctx, dir, id, func(events.Ref, []byte) {})
}

// Hashes remembers the payload that each blob is, by its id.
type Hashes map[string]events.Ref

// inMemory is the size of the largest file that is held whole.
const inMemory = 4 << 20

// OpenRevision hashes only the files that no earlier call has. It lends the smaller of those to saw, so that a caller
// who needs them does not have Git unpack them twice.
func (known Hashes) OpenRevision(ctx context.Context, dir string, id events.CommitID, saw func(events.Ref, []byte)) (*Revision, error) {
	r := &Revision{ID: id, ctx: ctx, blobs: blobReader{dir: dir}, ids: map[events.Ref]string{}, held: map[events.Ref][]byte{}}
	if err := r.list(known, saw); err != nil {
		r.Close()
		return nil, fmt.Errorf("read commit %.12s: %w", id, err)
	}
	return r, nil
}

func (r *Revision) list(refs Hashes, saw func(events.Ref, []byte)) error {
	listing, err := output(unfiltered(r.ctx, r.blobs.dir, "ls-tree", "-r", "-z", "--full-tree", string(r.ID)))
	if err != nil {
		return err
	}
	commit, err := output(unfiltered(r.ctx, r.blobs.dir, "cat-file", "commit", string(r.ID)))
	if err != nil {
		return err
	}
	var files []events.TreeEntry
	var start bytes.Buffer
	// A partial clone gives neither the files that it lacks, nor the directories above those.
	lacking, incomplete := map[string]bool{}, map[string]bool{}
	for _, id := range missingObjects(r.ctx, r.blobs.dir, r.ID) {
		lacking[id] = true
	}
	entries := parseListing(listing, 2)
	var unhashed []string
	for _, entry := range entries {
		if _, hashed := refs[entry.id]; kinds[entry.mode] != 0 && !lacking[entry.id] && !hashed {
			unhashed = append(unhashed, entry.id)
		}
	}
	r.blobs.askAhead(r.ctx, withoutRepeats(unhashed))
	for _, entry := range entries {
		for dir := entry.path; lacking[entry.id] && dir != ""; incomplete[dir] = true {
			dir, _ = source.Split(dir)
		}
		if kinds[entry.mode] == 0 || lacking[entry.id] {
			continue
		}
		ref, hashed := refs[entry.id]
		if !hashed {
			start.Reset()
			ref, err = r.blobs.read(r.ctx, entry.id, func(content io.Reader) error {
				_, err := start.ReadFrom(io.LimitReader(content, inMemory))
				return err
			})
			if err != nil {
				return err
			}
			if int64(start.Len()) == ref.Size {
				saw(ref, start.Bytes())
			}
			refs[entry.id] = ref
		}
		if r.ids[ref] = entry.id; ref.Size <= events.MaxFileSize {
			files = append(files, events.TreeEntry{Name: entry.path, Kind: kinds[entry.mode], Ref: ref})
		}
	}
	hold := func(data []byte) (events.Ref, error) {
		ref := events.RefTo(data)
		r.held[ref] = data
		return ref, nil
	}
	top, _ := putNodes(files, hold) // Only hold could fail.
	object, _ := hold(commit)
	r.Entries = append(r.Entries, events.TreeEntry{Ref: object})
	r.addDirectory("", top)
	r.Entries = slices.DeleteFunc(append(r.Entries, files...), func(entry events.TreeEntry) bool {
		return entry.Kind == events.Directory && incomplete[entry.Name]
	})
	r.given = map[events.Ref]bool{}
	for _, entry := range r.Entries {
		r.given[entry.Ref] = true
	}
	return nil
}

func (r *Revision) addDirectory(path string, ref events.Ref) {
	r.Entries = append(r.Entries, events.TreeEntry{Name: path, Kind: events.Directory, Ref: ref})
	tree, _ := events.DecodeTree(r.held[ref]) // No source has a directory that does not decode, or anything below one.
	for _, entry := range tree {
		if entry.Kind == events.Directory {
			r.addDirectory(source.Join(path, entry.Name), entry.Ref)
		}
	}
}

// Gives reports whether a payload is one of the revision's.
func (r *Revision) Gives(ref events.Ref) bool { return r.given[ref] }

// Open returns a payload that the revision gives. Several may be open at once. The caller verifies the bytes.
func (r *Revision) Open(ref events.Ref) (io.ReadCloser, error) {
	if data, held := r.held[ref]; held {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	if ref.Size <= inMemory {
		data := bytes.NewBuffer(make([]byte, 0, ref.Size+bytes.MinRead))
		return io.NopCloser(data), r.copy(data, ref)
	}
	file, err := spool.New()
	if err != nil {
		return nil, err
	}
	if err = r.copy(file, ref); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (r *Revision) copy(w io.Writer, ref events.Ref) error {
	_, err := r.blobs.read(r.ctx, r.ids[ref], func(content io.Reader) error {
		_, err := io.Copy(w, content)
		return err
	})
	return err
}

// Close ends the Git process that reads the files.
func (r *Revision) Close() { r.blobs.close() }

// Each calls use with each distinct payload of the entries that are wanted. Git unpacks the next ones meanwhile.
func (r *Revision) Each(wanted func(events.TreeEntry) bool, use func(events.Ref, io.Reader) error) error {
	var refs []events.Ref
	var ids []string
	listed := map[events.Ref]bool{}
	for _, entry := range r.Entries {
		if listed[entry.Ref] || !wanted(entry) {
			continue
		}
		refs, listed[entry.Ref] = append(refs, entry.Ref), true
		if _, held := r.held[entry.Ref]; !held {
			ids = append(ids, r.ids[entry.Ref])
		}
	}
	r.blobs.askAhead(r.ctx, ids)
	for _, ref := range refs {
		var err error
		if data, held := r.held[ref]; held {
			err = use(ref, bytes.NewReader(data))
		} else {
			_, err = r.blobs.read(r.ctx, r.ids[ref], func(content io.Reader) error { return use(ref, content) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func withoutRepeats(ids []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(ids, func(id string) (repeated bool) {
		repeated, seen[id] = seen[id], true
		return repeated
	})
}
