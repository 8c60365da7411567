package git

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// ResolveCommit returns the commit that a revision names in the repository of dir.
func ResolveCommit(ctx context.Context, dir, revision string) (events.CommitID, error) {
	id, err := output(unfiltered(ctx, dir, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}"))
	if absent(err) {
		return "", fmt.Errorf("%q is no commit of the repository in %s", revision, dir)
	}
	return events.CommitID(strings.TrimSpace(string(id))), err
}

// Mismatch is how a source differs from a tree of Git's. Each list is sorted.
type Mismatch struct {
	Changed, OnlyInSource, OnlyInGit []string
	// OtherMode are the files that are executable in only one of the two.
	OtherMode []string
	// Unfetched are submodules with files in the source, whose commit this machine does not have.
	Unfetched []string
	// Absent are submodules with no files in the source.
	Absent []string
	// Hashed has the source's files that were compared, by the ids that they would have as blobs.
	Hashed Hashes
}

// MismatchWith compares a verified source with a tree in the repository of dir, such as a commit's. A file
// matches if adding it would give Git's blob: under the source's own attributes, or as a pointer of Git LFS.
func MismatchWith(ctx context.Context, dir, treeish string, store source.Payloads, tree events.Digest) (found Mismatch, err error) {
	found.Hashed = Hashes{}
	files, err := filesOf(store, tree)
	if err == nil {
		err = found.add(ctx, dir, treeish, "", store, files)
	}
	for _, paths := range [][]string{found.Changed, found.OtherMode, found.OnlyInSource, found.OnlyInGit} {
		slices.Sort(paths)
	}
	return found, err
}

// add compares the files, whose paths are relative to one repository, which lies at prefix in the source.
func (m *Mismatch) add(ctx context.Context, dir, treeish, prefix string, store source.Payloads, files map[string]events.TreeEntry) error {
	format, err := ObjectFormat(ctx, dir)
	if err != nil {
		return err
	}
	ids, err := newHasher(cancellable{ctx, store}, format)
	if err != nil {
		return err
	}
	listing, err := output(unfiltered(ctx, dir, "ls-tree", "-r", "-z", "--full-tree", treeish))
	if err != nil {
		return err
	}
	if err := ids.hashBlobs(files); err != nil {
		return err
	}
	unmatched := maps.Clone(files)
	var unlike []listed
	for _, entry := range parseListing(listing, 2) {
		file, held := files[entry.path]
		if entry.mode == gitlink {
			if err := m.addSubmodule(ctx, dir, entry, prefix, store, unmatched); err != nil {
				return err
			}
			continue
		}
		delete(unmatched, entry.path)
		switch {
		case !held:
			m.OnlyInGit = append(m.OnlyInGit, prefix+entry.path)
		case (kinds[entry.mode] == events.Symlink) != (file.Kind == events.Symlink):
			m.Changed = append(m.Changed, prefix+entry.path)
		default:
			if kinds[entry.mode] != file.Kind {
				m.OtherMode = append(m.OtherMode, prefix+entry.path)
			}
			id, err := ids.blob(file.Ref)
			if err != nil {
				return err
			}
			if m.Hashed[hex.EncodeToString(id)] = file.Ref; hex.EncodeToString(id) != entry.id {
				unlike = append(unlike, entry)
			}
		}
	}
	for name := range unmatched {
		m.OnlyInSource = append(m.OnlyInSource, prefix+name)
	}
	changed, err := stillUnlike(ctx, dir, store, files, unlike)
	for _, name := range changed {
		m.Changed = append(m.Changed, prefix+name)
	}
	return err
}

// addSubmodule takes a submodule's files out of unmatched, and compares them with its commit.
func (m *Mismatch) addSubmodule(ctx context.Context, dir string, link listed, prefix string, store source.Payloads, unmatched map[string]events.TreeEntry) error {
	inside := map[string]events.TreeEntry{}
	for name, file := range unmatched {
		if rest, ok := strings.CutPrefix(name, link.path+"/"); ok {
			inside[rest] = file
			delete(unmatched, name)
		}
	}
	if len(inside) == 0 {
		m.Absent = append(m.Absent, prefix+link.path)
		return nil
	}
	dir = filepath.Join(dir, link.path)
	if _, missing := ResolveCommit(ctx, dir, link.id); missing != nil {
		m.Unfetched = append(m.Unfetched, prefix+link.path)
		return ctx.Err()
	}
	return m.add(ctx, dir, link.id, prefix+link.path+"/", store, inside)
}

// stillUnlike returns the paths whose difference from their blob is none that Git makes when it adds a file.
func stillUnlike(ctx context.Context, dir string, store source.Payloads, files map[string]events.TreeEntry, unlike []listed) (changed []string, err error) {
	if len(unlike) == 0 {
		return nil, nil
	}
	gitDir, err := output(unfiltered(ctx, dir, "rev-parse", "--absolute-git-dir"))
	if err != nil {
		return nil, err
	}
	// Git converts a file by the attributes of a working tree, so one is made of just what it needs.
	scratch, err := os.MkdirTemp("", "autocode-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	for name, file := range files {
		if path.Base(name) == ".gitattributes" {
			err = errors.Join(err, writePayload(filepath.Join(scratch, name), store, file.Ref))
		}
	}
	if err != nil {
		return nil, err
	}
	hash := append(filtersOff(ctx, dir), "--git-dir="+strings.TrimSuffix(string(gitDir), "\n"), "--work-tree=.", "hash-object", "--")
	blobs := blobReader{dir: dir}
	defer blobs.close()
	for batch := range slices.Chunk(unlike, 200) {
		arguments := slices.Clone(hash)
		for _, entry := range batch {
			if err := writePayload(filepath.Join(scratch, entry.path), store, files[entry.path].Ref); err != nil {
				return nil, err
			}
			arguments = append(arguments, entry.path)
		}
		added, err := output(unfiltered(ctx, scratch, arguments...))
		if err != nil {
			return nil, err
		}
		for n, id := range strings.Fields(string(added)) {
			entry, file := batch[n], files[batch[n].path]
			if file.Kind == events.Symlink || id != entry.id && !pointsTo(headOf(ctx, &blobs, entry.id), file.Ref) {
				changed = append(changed, entry.path)
			}
		}
	}
	return changed, nil
}

// headOf returns more of a blob than a pointer has, or nothing if it cannot be read.
func headOf(ctx context.Context, blobs *blobReader, id string) (head []byte) {
	_, _ = blobs.read(ctx, id, func(content io.Reader) (err error) {
		head, err = io.ReadAll(io.LimitReader(content, 4096))
		return err
	})
	if !strings.HasPrefix(string(head), "version https://git-lfs") {
		return nil
	}
	return head
}

func writePayload(name string, store source.Payloads, ref events.Ref) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(copyPayload(file, store, ref, nil), file.Close())
}
