package worktree

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// CapturePaths returns the source previous with the files at some paths as they are now. It looks at nothing else, so
// its cost does not follow the size of the tree. Call it only as the first use of the worktree.
//
// It handles ordinary files that are new or changed. It returns zero if more has happened, which only
// Capture can tell of: a path is left out, has gone, has unusual permissions, or bears on the selection of others.
func (w *Worktree) CapturePaths(ctx context.Context, previous events.Digest, paths []string) (events.Digest, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	only := map[string]bool{}
	for _, path := range paths {
		for ; path != ""; path, _ = source.Split(path) {
			only[path] = true
		}
	}
	_, err := w.examine(ctx, previous, false, only)
	if w.examined = false; err != nil || len(w.skipped) > 0 {
		return events.Digest{}, err
	}
	var changes []source.Change
	for _, path := range paths {
		old, err := source.Lookup(w.store, previous, path)
		now, ordinary := w.ordinaryFile(path)
		switch {
		case err != nil || !ordinary:
			return events.Digest{}, err
		case now == old:
		case now.Kind != 0 && (old.IsFile() || source.IsFree(w.store, previous, path)):
			changes = append(changes, source.Change{Path: path, Old: old, New: now})
		default:
			return events.Digest{}, nil
		}
	}
	if len(changes) == 0 {
		return previous, nil
	}
	return source.Graft(w.store, previous, changes)
}

// ordinaryFile returns what the last examination found at a path. That is zero, and ordinary, if nothing is there.
func (w *Worktree) ordinaryFile(path string) (entry events.TreeEntry, ordinary bool) {
	d := w.top
	for name := range strings.SplitSeq(path, "/") {
		if d == nil || governs(name) {
			return entry, false
		}
		it := d.item(name)
		if it == nil {
			// A file system that ignores letter case may know it by another name.
			_, err := w.root.Lstat(path)
			return entry, errors.Is(err, fs.ErrNotExist)
		}
		if it.folded == 0 && !it.seen.isDir() || it.verdict&credential != 0 || d.hasUnusualMode(it) {
			return entry, false
		} else if isRegular(it.folded) && d.pathOf(it) == path {
			return d.entry(it), true
		}
		d = d.below(it)
	}
	return entry, false
}
