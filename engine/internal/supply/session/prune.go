package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// Remove deletes the session in dir, unless a process is writing it or it has changed since the summary
// with this stamp. Its payloads stay until [Workspace.Compact].
func Remove(dir, stamp string) (removed bool, err error) {
	for _, folder := range []string{rundir.WorktreeOf(dir), filepath.Join(dir, turnlog.Folder)} {
		if !fsutil.Exists(folder) {
			continue
		}
		waiting, cancel := context.WithTimeout(context.Background(), time.Second)
		lock, err := dirlock.Await(waiting, folder)
		if cancel(); errors.Is(err, dirlock.ErrBusy) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		defer lock.Close()
	}
	if stamp != "" && stamp != stampOf(dir) {
		return false, nil
	}
	return true, rundir.RemoveRun(dir)
}

// Size is the space that the repository's store takes, without the stat caches. A session's own files are estimated.
func (w *Workspace) Size() (size int64) {
	const perSession = 48 << 10
	return fsutil.FolderSize(w.Store()) + perSession*int64(len(w.Sessions()))
}

// overLimit reports whether the store is larger than max-history, and how large it is.
func (w *Workspace) overLimit() (over bool, size int64) {
	settings, err := w.settings()
	size = w.Size()
	return err == nil && size > settings.MaxHistory, size
}

// Trim removes the oldest sessions until the store is within max-history. It spares the open ones and the newest.
// It removes a fifth at a time, since only a compaction shows how much space was theirs alone.
func (w *Workspace) Trim(ctx context.Context) error {
	lock, err := dirlock.Acquire(filepath.Join(w.Store(), rundir.SessionsFolder))
	if err != nil {
		return nil //nolint:nilerr // Another process is trimming, or there is no session.
	}
	defer lock.Close()
	for over, _ := w.overLimit(); over; over, _ = w.overLimit() {
		summaries := map[string]Summary{}
		for _, dir := range w.Sessions() {
			if summary, err := Summarize(ctx, dir, false); err == nil {
				summaries[dir] = summary
			}
		}
		oldest := slices.SortedFunc(maps.Keys(summaries), func(a, b string) int { return summaries[a].Active.Compare(summaries[b].Active) })
		oldest = slices.DeleteFunc(oldest[:max(0, len(oldest)-1)], func(dir string) bool { return summaries[dir].Open() })
		count := 0
		for _, dir := range oldest[:(len(oldest)+4)/5] {
			if removed, err := Remove(dir, summaries[dir].Stamp); err != nil {
				return err
			} else if removed {
				count++
			}
		}
		if count == 0 {
			return nil
		}
		if err := w.Compact(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Compact gives back the space of all that no session names. Hooks go on meanwhile.
func (w *Workspace) Compact(ctx context.Context) error {
	w.forgetWorktrees()
	store, err := journal.OpenStore(w.Store())
	if err != nil {
		return err
	}
	defer store.Close()
	listing, listed, kept := history.NewListing(store.Pack()), map[string]string{}, 0
	// This is called again while hooks wait, so it looks only at the sessions that have changed.
	return store.Compact(ctx, func(keep func(events.Ref)) error {
		for _, dir := range w.Sessions() {
			if stamp := stampOf(dir); listed[dir] != stamp {
				if err := errors.Join(listSession(store, dir, listing), ctx.Err()); err != nil && fsutil.Exists(dir) {
					return fmt.Errorf("no space was given back, because the session in %s cannot be read: %w", dir, err)
				}
				listed[dir] = stamp
			}
		}
		for _, payload := range listing.Payloads[kept:] {
			keep(payload.Ref)
		}
		kept = len(listing.Payloads)
		return nil
	})
}

// listSession lists what a session's logs and journal name.
func listSession(store *journal.Store, dir string, listing *history.Listing) error {
	trees := []events.Digest{(&Session{Dir: dir}).latest().Tree}
	for _, turn := range turnlog.Read(dir) {
		for _, note := range turn.Notes {
			trees = append(trees, note.Tree)
		}
	}
	for _, tree := range trees {
		if _, stored := store.Pack().Size(tree); stored {
			if err := listing.AddTree(tree); err != nil {
				return err
			}
		}
	}
	if !journal.IsRun(dir) {
		return nil
	}
	saved, err := store.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(listing.AddEvents(saved.Events()), saved.Close())
}

// forgetWorktrees deletes the stat cache of each worktree that is gone.
func (w *Workspace) forgetWorktrees() {
	parent := filepath.Join(w.Store(), rundir.WorktreesFolder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		var root []byte
		if sealed.Load(filepath.Join(parent, entry.Name(), rundir.RootFile), &root) && !fsutil.Exists(string(root)) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name(), rundir.CacheFolder)) // It is tried again the next time.
		}
	}
}
