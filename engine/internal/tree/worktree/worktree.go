package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Worktree is a directory whose selected files are a source. It is safe for
// concurrent use, and does one thing at a time.
type Worktree struct {
	path      string
	store     source.Payloads
	selection Selection
	// These are the selection in the forms that a scan needs.
	include, exclude ignore.List
	never            []string
	neverFiles       []fileID
	maxFile          int64
	outermost        *scope

	mu   sync.Mutex
	root *os.Root
	top  *directory
	// cache is nil unless LoadCache was called.
	cache          *cache
	trustsPrevious bool
	// examined says that the last examination came to its end, so that top describes the whole selection.
	examined bool
	// written holds what Apply knows of files, until the next examination takes it over.
	written  map[string]content
	clock    clock
	progress func(files int, bytes int64)

	leftOut []source.Omitted
	unusual []source.Permissions
	outputs []string
	skipped []Skipped
	// keptOut holds the ignored paths. They bear on later scans only if sticky is set.
	keptOut pathSet
	sticky  bool
}

// Open returns the workspace in an existing directory.
func Open(root string, store source.Payloads, selection Selection) (*Worktree, error) {
	w := &Worktree{
		store: store, selection: selection, outermost: outermostScope(selection), top: &directory{},
		maxFile: events.MaxFileSize,
	}
	if selection.MaxFile > 0 {
		w.maxFile = min(selection.MaxFile, w.maxFile)
	}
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
	for _, info := range selection.NeverFiles {
		if st, known := info.Sys().(*syscall.Stat_t); known && info.Mode().IsRegular() {
			w.neverFiles = append(w.neverFiles, fileID{st.Ino, uint32(st.Dev)})
		}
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
func (w *Worktree) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cache.close()
	return w.root.Close()
}

// OnProgress sets a function to call now and then while files are read or
// written, with the totals of that operation so far. It is never called
// concurrently, and must not call the workspace.
func (w *Worktree) OnProgress(report func(files int, bytes int64)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress = report
}

// Capture examines the disk, stores what the store lacks and returns the source.
// The paths of previous, which may be zero, stay selected while they exist.
// If ctx stops it, what it has read is not read again, and SaveCache keeps that.
func (w *Worktree) Capture(ctx context.Context, previous events.Digest) (events.Digest, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.capture(ctx, previous)
}

// CaptureLeniently is Capture as if the selection were lenient.
func (w *Worktree) CaptureLeniently(ctx context.Context, previous events.Digest) (events.Digest, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer func(lenient bool) { w.selection.Lenient = lenient }(w.selection.Lenient)
	w.selection.Lenient = true
	return w.capture(ctx, previous)
}

func (w *Worktree) capture(ctx context.Context, previous events.Digest) (events.Digest, error) {
	w.readDirectories()
	if _, err := w.examine(ctx, previous, false, nil); err != nil {
		return events.Digest{}, err
	}
	if err := w.storeTrees(w.top); err != nil {
		return events.Digest{}, err
	}
	w.noteOmissions()
	return w.top.ref.SHA256, nil
}

// Compare examines the disk and returns the changes that would turn it into
// want. It stores and writes nothing. An extra empty directory is no difference.
//
// Every path of want is examined, whatever the selection says. Other paths are judged
// by want's own .gitignore files, so a damaged one on disk neither hides a file
// nor exposes ignored data to Apply. What Skipped and Outputs name is no difference.
func (w *Worktree) Compare(ctx context.Context, want events.Digest) ([]source.Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readDirectories()
	wanted, err := w.examine(ctx, want, true, nil)
	if err != nil || w.top.ref == wanted {
		return nil, err
	}
	unstored := map[events.Ref]events.Tree{}
	w.top.addDiffering(unstored)
	changes, err := source.DiffUnstored(w.store, unstored, w.top.ref, wanted)
	return slices.DeleteFunc(changes, func(c source.Change) bool {
		return c.Old.Kind == events.Directory && c.New.Kind == 0 || w.untouchable(c.Path)
	}), err
}

// attempts bounds how often something that changes under our hands is looked at.
const attempts = 4

// examine brings w.top up to date, and returns the full name of the pinned source. Unless only is nil, all other paths count as not selected.
func (w *Worktree) examine(ctx context.Context, pinned events.Digest, comparing bool, only map[string]bool) (events.Ref, error) {
	pins, err := source.RootRef(w.store, pinned)
	if err != nil {
		return pins, err
	}
	top, err := w.openTop()
	if err != nil {
		return pins, err
	}
	defer top.Close()
	w.examined = false
	for attempt := 1; ; attempt++ {
		s := &scan{Worktree: w, ctx: ctx, comparing: comparing, only: only, now: fileClock()}
		if err := s.run(descriptor(top.Fd()), pins); errors.Is(err, errIndexLost) {
			continue // Each repository can lose its listing only once.
		} else if err != nil {
			return pins, err
		}
		if s.dropOmitted(); w.selection.Lenient {
			s.trim(source.Extent{Entries: events.MaxTreeEntries, Bytes: events.MaxTreeSize})
		}
		if err := s.readStale(descriptor(top.Fd())); err != nil {
			return pins, err
		}
		if s.dropOmitted(); !s.unsteady.Load() || attempt >= attempts {
			s.reportOmitted()
			break
		}
	}
	err = w.top.fold(comparing, &source.Extent{})
	w.written, w.examined = nil, err == nil
	return pins, err
}

// openTop also makes sure that the directory is still the one in which commands would start.
func (w *Worktree) openTop() (*os.File, error) {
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
