package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// FirstHead returns the commit on which the worktree in dir was added or cloned, or "" if HEAD's log does not tell.
func FirstHead(ctx context.Context, dir string) events.CommitID {
	heads := strings.Fields(repository{ctx, dir}.ask("log", "-g", "--no-show-signature", "--format=%H", "HEAD", "--"))
	if len(heads) == 0 {
		return ""
	}
	return events.CommitID(heads[len(heads)-1])
}

// AsCheckedOut sets a captured tree of the worktree in dir back to what a checkout of a commit left there. A file
// stays as it is where that is not known. LeavesOut says which of the commit's files a capture would not have had.
func AsCheckedOut(ctx context.Context, dir string, commit events.CommitID, store source.Payloads, tree events.Digest, leavesOut func(path string) bool) (events.Digest, error) {
	found, err := MismatchWith(ctx, dir, string(commit), store, tree)
	if err != nil {
		return tree, err
	}
	listing, err := output(unfiltered(ctx, dir, "ls-tree", "-r", "-z", "--full-tree", string(commit)))
	if err != nil {
		return tree, err
	}
	committed := map[string]listed{}
	for _, entry := range parseListing(listing, 2) {
		committed[entry.path] = entry
	}
	sparse := repository{ctx, dir}.ask("config", "--bool", "core.sparseCheckout") == "true"
	deleted := slices.DeleteFunc(found.OnlyInGit, func(path string) bool {
		_, err := os.Lstat(filepath.Join(dir, path))
		return err == nil || sparse || leavesOut(path)
	})
	var changes []source.Change
	for _, path := range found.OnlyInSource {
		changes = append(changes, source.Change{Path: path})
	}
	f := &forecast{ctx: ctx, store: store, blobs: blobReader{dir: dir}}
	defer f.blobs.close()
	for _, path := range slices.Concat(found.Changed, found.OtherMode, deleted) {
		converted, err := patch.Converted(store, tree, []source.Change{{Path: path, Old: events.TreeEntry{Kind: events.File}}})
		if err != nil {
			return tree, err
		}
		now, err := source.Lookup(store, tree, path)
		if err != nil {
			return tree, err
		} else if len(converted) > 0 || now.Ref.Size > maxForecast {
			continue
		}
		working, err := f.stored(now)
		if err != nil {
			return tree, err
		}
		was, err := f.blob(committed[path], working.content)
		if err != nil || was.kind == 0 { // It is too large, a partial clone lacks it, or it is a submodule's.
			continue
		}
		ref, err := store.PutVersion([]byte(was.content), now.Ref)
		if err != nil {
			return tree, err
		}
		changes = append(changes, source.Change{Path: path, New: events.TreeEntry{Kind: was.kind, Ref: ref}})
	}
	return source.Graft(store, tree, changes)
}
