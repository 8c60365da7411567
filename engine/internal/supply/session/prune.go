package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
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

// sessionSize is about the size of a session's own files.
const sessionSize = 48 << 10

// Size is the space that the repository's store takes, without the stat caches. A session's own files are estimated.
func (w *Workspace) Size() (size int64) {
	return fsutil.FolderSize(w.Store()) + sessionSize*int64(len(w.Sessions()))
}

// Compact gives back the space of all that no session names. Hooks go on meanwhile.
func (w *Workspace) Compact(ctx context.Context) error {
	w.forgetWorktrees()
	forgetConversations(w.state)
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
				if err := errors.Join(listSession(store, dir, listing), ctx.Err()); err != nil && fsutil.Exists(dir) && !isDamage(err) {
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
			trees = append(trees, note.Trees()...)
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

// forgetWorktrees deletes the stat cache of each worktree that is gone, and the safety copies of each that has no run left to use them.
func (w *Workspace) forgetWorktrees() {
	parent := filepath.Join(w.Store(), rundir.WorktreesFolder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		var root []byte
		uses := func(dir string) bool { return filepath.Base(rundir.WorktreeOf(dir)) == entry.Name() }
		if runs, _ := rundir.Runs(w.rootOf(entry.Name())); len(runs) == 0 && !slices.ContainsFunc(w.Sessions(), uses) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name(), keptFolder)) // As below.
		}
		if sealed.Load(filepath.Join(parent, entry.Name(), rundir.RootFile), &root) && !fsutil.Exists(string(root)) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name(), rundir.CacheFolder)) // It is tried again the next time.
		}
	}
}

// isDamage reports whether a session cannot be read because it is damaged. What only that names is then given up.
func isDamage(err error) bool {
	refused := refusal.As(err)
	return refused != nil && !strings.Contains(refused.Message, "a later release")
}
