package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A treeNoter turns Git's trees into sources. It reads from Git only the blobs that the workspace does not hold.
type treeNoter struct {
	Checkout
	files map[string]events.TreeEntry
	// clean holds the entries of the index whose file Git takes as unchanged, after any conversion.
	clean map[string]listed
	blobs blobReader
}

// listed is a line of ls-files --stage or ls-tree -r.
type listed struct{ mode, id, path string }

// parseListing takes each id from the given column.
func parseListing(listing []byte, column int) (entries []listed) {
	for line := range strings.SplitSeq(string(listing), "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			entries = append(entries, listed{fields[0], fields[column], path})
		}
	}
	return entries
}

func filesOf(store source.Payloads, tree events.Digest) (map[string]events.TreeEntry, error) {
	files := map[string]events.TreeEntry{}
	return files, source.Walk(store, tree, func(path string, entry events.TreeEntry) error {
		if entry.Kind != events.Directory {
			files[path] = entry
		}
		return nil
	})
}

func (n *treeNoter) commit(ctx context.Context, id events.CommitID) (events.Digest, error) {
	listing, err := output(unfiltered(ctx, n.Dir, "ls-tree", "-r", "-z", "--full-tree", string(id)))
	if err != nil {
		return events.Digest{}, err
	}
	return n.tree(ctx, parseListing(listing, 2))
}

func (n *treeNoter) tree(ctx context.Context, entries []listed) (events.Digest, error) {
	files := make([]events.TreeEntry, 0, len(entries))
	for _, entry := range entries {
		file, err := n.file(ctx, entry)
		if err != nil {
			return events.Digest{}, err
		}
		if file.Name = entry.path; file.Kind != 0 {
			files = append(files, file)
		}
	}
	top, err := putNodes(files, n.Store.Put)
	return top.SHA256, err
}

// maxOldBlob bounds a version that only Git has. A larger one counts as absent.
const maxOldBlob = 64 << 20

// file returns what stands for an entry of Git's, or the zero entry if the view leaves it out.
func (n *treeNoter) file(ctx context.Context, entry listed) (events.TreeEntry, error) {
	file, captured := n.files[entry.path]
	clean, isClean := n.clean[entry.path]
	switch {
	case captured && clean == entry:
		return file, nil
	case kinds[entry.mode] == 0, !captured && (isClean || n.leftOut(entry.path)): // Outside a sparse checkout, a file is clean and absent.
		return events.TreeEntry{}, nil
	case captured && clean.id == entry.id:
		return events.TreeEntry{Kind: kinds[entry.mode], Ref: file.Ref}, nil
	}
	var data []byte
	whole, unread := n.blobs.read(ctx, entry.id, func(content io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(content, maxOldBlob))
		return err
	})
	file.Kind = kinds[entry.mode]
	switch {
	case unread != nil || whole.Size > maxOldBlob: // A partial clone lacks old blobs.
		return events.TreeEntry{}, ctx.Err()
	case captured && pointsTo(data, file.Ref):
		return file, nil
	}
	var err error
	file.Ref, err = n.Store.Put(data)
	if _, unfit := events.DecodeTree(events.Tree{{Name: "file", Kind: file.Kind, Ref: file.Ref}}.Encode()); unfit != nil {
		return events.TreeEntry{}, err
	}
	return file, err
}

// leftOut reports whether a path that was not captured is missing by the run's choice, rather than deleted.
func (n *treeNoter) leftOut(path string) bool {
	info, err := os.Lstat(filepath.Join(n.Dir, path))
	return IsReserved(path) || n.Exclude.Match(path) || err == nil && !info.IsDir() || os.IsPermission(err)
}

// pointsTo reports whether a blob is Git LFS's pointer to a file. With its filter off, Git takes that file as changed.
func pointsTo(blob []byte, file events.Ref) bool {
	const maxPointer = 1024
	return len(blob) < maxPointer && strings.Contains(string(blob), "\noid sha256:"+file.SHA256.String()+"\n")
}
