package git

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/events"
)

// Clone is what a fresh clone shows of a commit, without the names that no source may hold.
type Clone struct {
	// Files is the working tree, and Tracked the same without the files of submodules.
	Files, Tracked events.Digest
	Submodules     []events.Submodule
}

// Cloner stores commits of one repository as sources.
type Cloner struct {
	dir   string
	store source.Payloads
	// recorded are the files of a source that is in the store, and known the payloads that it has by the ids of their blobs.
	recorded map[string]events.TreeEntry
	known    Hashes
}

// NewCloner returns a cloner for the repository of dir. A recorded source spares it the reading of most blobs. It also
// says which submodules are wanted, and supplies the files that Git LFS keeps elsewhere. Hashed, unless it is nil,
// has payloads of the store by their ids, and then the recorded files are not hashed again.
func NewCloner(ctx context.Context, dir string, store source.Payloads, recorded events.Digest, hashed Hashes) (*Cloner, error) {
	format, err := ObjectFormat(ctx, dir)
	if err != nil {
		return nil, err
	}
	ids, err := newHasher(cancellable{ctx, store}, format)
	if err != nil {
		return nil, err
	}
	c := &Cloner{dir: dir, store: store, known: Hashes{}}
	if c.recorded, err = filesOf(store, recorded); err != nil {
		return nil, err
	}
	if hashed != nil {
		c.known = hashed
		return c, nil
	}
	if err := ids.hashBlobs(c.recorded); err != nil {
		return nil, err
	}
	for ref, id := range ids.blobs {
		c.known[hex.EncodeToString(id)] = ref
	}
	return c, nil
}

// Clone stores a commit's files as Git would write them, with line ends, ident and encoding converted. It runs no filter.
func (c *Cloner) Clone(ctx context.Context, id events.CommitID) (clone Clone, err error) {
	own, inner, links, err := c.files(ctx, c.dir, string(id), "")
	if err != nil {
		return clone, fmt.Errorf("read commit %.12s: %w", id, err)
	}
	for _, link := range links {
		clone.Submodules = append(clone.Submodules, events.Submodule{Path: link.path, Commit: events.CommitID(link.id)})
	}
	tracked, err := putNodes(own, c.store.Put)
	if err != nil {
		return clone, err
	}
	all, err := putNodes(slices.Concat(own, inner), c.store.Put)
	if err != nil {
		return clone, err
	}
	clone.Tracked, clone.Files = tracked.SHA256, all.SHA256
	return clone, source.NewInventory(c.store).Add(clone.Files, func(string, events.TreeEntry) error { return nil })
}

// files returns a commit's own files and those in its submodules, under their whole paths. The repository lies at prefix in the source.
func (c *Cloner) files(ctx context.Context, dir, commit, prefix string) (own, inner []events.TreeEntry, links []listed, err error) {
	listing, err := output(unfiltered(ctx, dir, "ls-tree", "-r", "-z", "--full-tree", commit))
	if err != nil {
		return nil, nil, nil, err
	}
	entries := parseListing(listing, 2)
	converted, lfs, err := c.convert(ctx, dir, commit, entries)
	if err != nil {
		return nil, nil, nil, err
	}
	blobs := blobReader{dir: dir}
	defer blobs.close()
	for _, entry := range entries {
		file := events.TreeEntry{Name: prefix + entry.path, Kind: kinds[entry.mode]}
		switch recorded := c.recorded[file.Name]; {
		case IsReserved(file.Name):
			continue
		case entry.mode == gitlink:
			inside, err := c.submodule(ctx, dir, entry, prefix)
			if err != nil {
				return nil, nil, nil, err
			}
			inner, links = append(inner, inside...), append(links, entry)
			continue
		case lfs[entry.path] && recorded.IsFile() && pointsTo(headOf(ctx, &blobs, entry.id), recorded.Ref):
			file.Ref = recorded.Ref
		case !converted[entry.path].IsZero():
			file.Ref = converted[entry.path]
		default:
			if file.Ref, err = c.blob(ctx, &blobs, entry.id); err != nil {
				return nil, nil, nil, err
			}
		}
		own = append(own, file)
	}
	return own, inner, links, nil
}

// IsReserved reports whether no source may hold a path.
func IsReserved(name string) bool {
	dir := ""
	for part := range strings.SplitSeq(name, "/") {
		if source.Reserved(dir, part) {
			return true
		}
		dir = source.Join(dir, part)
	}
	return false
}

func (c *Cloner) blob(ctx context.Context, blobs *blobReader, id string) (ref events.Ref, err error) {
	if ref, known := c.known[id]; known {
		return ref, nil
	}
	if _, err = blobs.read(ctx, id, func(content io.Reader) (err error) {
		ref, err = spool.Store(c.store, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
		return err
	}); err == nil {
		c.known[id] = ref
	}
	return ref, err
}

// submodule returns the files of one that the recorded source has files of and that was fetched, and else an empty folder.
func (c *Cloner) submodule(ctx context.Context, dir string, link listed, prefix string) ([]events.TreeEntry, error) {
	dir, prefix = filepath.Join(dir, link.path), prefix+link.path
	for name := range c.recorded {
		if !strings.HasPrefix(name, prefix+"/") {
			continue
		} else if _, unfetched := ResolveCommit(ctx, dir, link.id); unfetched != nil {
			break
		}
		own, inner, _, err := c.files(ctx, dir, link.id, prefix+"/")
		return append(own, inner...), err
	}
	empty, err := c.store.Put(nil)
	return []events.TreeEntry{{Name: prefix, Kind: events.Directory, Ref: empty}}, err
}

// convert stores the files whose attributes make a checkout differ from their blob, and names those of Git LFS.
func (c *Cloner) convert(ctx context.Context, dir, commit string, entries []listed) (converted map[string]events.Ref, lfs map[string]bool, err error) {
	if !slices.ContainsFunc(entries, func(entry listed) bool { return path.Base(entry.path) == ".gitattributes" }) {
		return nil, nil, nil
	}
	gitDir, err := output(unfiltered(ctx, dir, "rev-parse", "--absolute-git-dir"))
	if err != nil {
		return nil, nil, err
	}
	scratch, err := os.MkdirTemp("", "autocode-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	files := filepath.Join(scratch, "files")
	options := append(filtersOff(ctx, dir), "--git-dir="+strings.TrimSuffix(string(gitDir), "\n"), "--work-tree=.",
		"-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "index.sparse=false")
	run := func(paths []string, args ...string) ([]byte, error) {
		cmd := unfiltered(ctx, files, slices.Concat(options, args)...)
		cmd.Env, cmd.Stdin = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index")), strings.NewReader(strings.Join(paths, "\x00"))
		return output(cmd)
	}
	var regular, converting []string
	for _, entry := range entries {
		if kind := kinds[entry.mode]; kind == events.File || kind == events.Executable {
			regular = append(regular, entry.path)
		}
	}
	if err := os.Mkdir(files, 0o700); err != nil {
		return nil, nil, err
	}
	if _, err := run(nil, "read-tree", commit); err != nil {
		return nil, nil, err
	}
	answers, err := run(regular, "check-attr", "--cached", "-z", "--stdin", "eol", "ident", "working-tree-encoding", "filter")
	if err != nil {
		return nil, nil, err
	}
	converted, lfs = map[string]events.Ref{}, map[string]bool{}
	for answer := range slices.Chunk(strings.Split(string(answers), "\x00"), 3) {
		switch {
		case len(answer) < 3 || slices.Contains([]string{"unspecified", "unset", "lf"}, answer[2]):
		case answer[1] == "filter":
			lfs[answer[0]] = answer[2] == "lfs"
		default:
			converting = append(converting, answer[0])
		}
	}
	converting = slices.Compact(converting)
	if _, err := run(converting, "checkout-index", "--force", "-z", "--stdin"); err != nil {
		return nil, nil, err
	}
	for _, name := range converting {
		file, err := os.Open(filepath.Join(files, name))
		if err != nil {
			return nil, nil, err
		}
		converted[name], err = c.store.PutFrom(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, nil, err
		}
	}
	return converted, lfs, nil
}

// ViewOf returns what Git shows in a fresh clone of a commit, on a branch of that name. Base is an earlier commit, and may be empty.
func (c *Cloner) ViewOf(ctx context.Context, id events.CommitID, clone Clone, branch string, base events.CommitID, baseClone Clone) *events.GitView {
	view := &events.GitView{Head: clone.Tracked, Index: clone.Tracked, Branch: branch, Submodules: clone.Submodules, Tags: tagsOf(ctx, c.dir, id)}
	if base != "" && base != id {
		ahead, _ := strconv.Atoi(ask(ctx, c.dir, "rev-list", "--count", "--first-parent", string(base+".."+id), "--"))
		view.Base, view.Ahead = baseClone.Tracked, min(max(ahead, 1), events.MaxCommits)
	}
	return view
}

// ForkPoint returns the commit at which one left the history of base, or base itself if they have none in common.
func ForkPoint(ctx context.Context, dir string, base, commit events.CommitID) events.CommitID {
	if shared := ask(ctx, dir, "merge-base", string(base), string(commit)); shared != "" {
		return events.CommitID(shared)
	}
	return base
}

// Blobs returns the id of the blob at each path of a tree, such as a commit's.
func Blobs(ctx context.Context, dir, treeish string) (map[string]string, error) {
	listing, err := output(unfiltered(ctx, dir, "ls-tree", "-r", "-z", "--full-tree", treeish))
	ids := map[string]string{}
	for _, entry := range parseListing(listing, 2) {
		ids[entry.path] = entry.id
	}
	return ids, err
}
