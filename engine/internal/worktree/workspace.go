package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/autocode/autocode/engine/internal/ignore"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// Selection adjusts which paths of a workspace are source.
type Selection struct {
	// Include and Exclude are globs as in .gitignore. Exclude wins, also over tracked files.
	Include, Exclude []string
	// Never holds exact paths that are never captured.
	Never []string
	// IgnoreGit keeps Git out of the selection: its index, info/exclude and the user's own excludes.
	IgnoreGit bool
}

// Workspace is a directory whose selected files are a source. It is safe for
// concurrent use, and does one thing at a time.
type Workspace struct {
	path             string
	store            source.Store
	include, exclude ignore.List
	never            []string
	ignoreGit        bool

	mu   sync.Mutex
	root *os.Root
	top  directory
	// written holds what Apply knows of files, until the next examination takes it over.
	written  map[string]content
	clock    clock
	leftOut  []string
	progress func(files int, bytes int64)
}

// Open returns the workspace in an existing directory.
func Open(root string, store source.Store, selection Selection) (*Workspace, error) {
	w := &Workspace{store: store, ignoreGit: selection.IgnoreGit}
	var err error
	if w.include, err = ignore.Compile(selection.Include); err != nil {
		return nil, fmt.Errorf("include: %w", err)
	}
	if w.exclude, err = ignore.Compile(selection.Exclude); err != nil {
		return nil, fmt.Errorf("exclude: %w", err)
	}
	for _, never := range selection.Never {
		w.never = append(w.never, path.Clean(never))
	}
	if w.path, err = filepath.Abs(root); err == nil {
		w.root, err = os.OpenRoot(w.path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the workspace: %w", err)
	}
	return w, nil
}

// Close releases the directory.
func (w *Workspace) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.root.Close()
}

// OnProgress sets a function to call now and then while files are read or
// written, with the totals of that operation so far. It is never called
// concurrently, and must not call the workspace.
func (w *Workspace) OnProgress(report func(files int, bytes int64)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress = report
}

// LeftOut returns at most 100 paths that the last Capture did not select, in
// valid UTF-8: the credential files in order, then the others in order.
// Directories end in a slash.
func (w *Workspace) LeftOut() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.leftOut)
}

// Capture examines the disk, stores what the store lacks and returns the source.
// The paths of previous, which may be zero, stay selected while they exist.
func (w *Workspace) Capture(ctx context.Context, previous events.Digest) (events.Digest, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := w.examine(ctx, previous, false); err != nil {
		return events.Digest{}, err
	}
	if err := w.top.save(w.store); err != nil {
		return events.Digest{}, err
	}
	w.leftOut = w.top.leftOut()
	return w.top.ref.SHA256, nil
}

// Compare examines the disk and returns the changes that would turn it into
// want. It stores and writes nothing. An extra empty directory is no difference.
//
// Every path of want is examined, whatever the selection says. Other paths are judged
// by want's own .gitignore files, so a damaged one on disk neither hides a file
// nor exposes ignored data to Apply.
func (w *Workspace) Compare(ctx context.Context, want events.Digest) ([]source.Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wanted, err := w.examine(ctx, want, true)
	if err != nil || w.top.ref == wanted {
		return nil, err
	}
	unstored := map[events.Ref]events.Tree{}
	w.top.each(func(dir *directory) { unstored[dir.ref] = dir.tree })
	changes, err := source.DiffUnstored(w.store, unstored, w.top.ref, wanted)
	return slices.DeleteFunc(changes, func(c source.Change) bool { return c.Old.Kind == events.Directory && c.New.Kind == 0 }), err
}

// attempts bounds how often something that changes under our hands is looked at.
const attempts = 4

// examine brings w.top up to date, and returns the full name of the pinned source.
func (w *Workspace) examine(ctx context.Context, pinned events.Digest, comparing bool) (events.Ref, error) {
	pins, err := source.RootRef(w.store, pinned)
	if err != nil {
		return pins, err
	}
	top, err := w.openTop()
	if err != nil {
		return pins, err
	}
	defer top.Close()
	for range attempts {
		s := &scan{Workspace: w, ctx: ctx, comparing: comparing, now: fileClock()}
		if err := s.run(descriptor(top.Fd()), pins); err != nil {
			return pins, err
		}
		if err := s.readStale(descriptor(top.Fd())); err != nil {
			return pins, err
		}
		if !s.unsteady.Load() {
			break
		}
	}
	w.written = nil
	return pins, w.top.fold(comparing, &source.Extent{})
}

// openTop also makes sure that the directory is still the one in which commands would start.
func (w *Workspace) openTop() (*os.File, error) {
	top, err := w.root.Open(".")
	if err != nil {
		return nil, fmt.Errorf("cannot open the workspace %s: %w", w.path, err)
	}
	held, heldErr := top.Stat()
	named, namedErr := os.Stat(w.path)
	if heldErr != nil || namedErr != nil || !os.SameFile(held, named) {
		top.Close()
		return nil, fmt.Errorf("the workspace %s was moved, removed or replaced while in use; run the command again where it is now", w.path)
	}
	return top, nil
}
