package catalog

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/journal"
)

// PruneOptions narrow what [Catalog.Prune] deletes. A run goes only if it passes both tests.
type PruneOptions struct {
	// Keep spares this many of the newest finished runs.
	Keep int
	// OlderThan spares the runs that were created, and the sessions that were added to, more recently.
	OlderThan time.Duration
	DryRun    bool
	// Unfinished takes task runs that are paused or have crashed for finished.
	Unfinished bool
}

// Prune deletes finished runs and sessions, gives their space back, and returns them.
func (c Catalog) Prune(ctx context.Context, options PruneOptions) (pruned []Entry, err error) {
	entries, err := c.List(ctx)
	if err != nil {
		return nil, err
	}
	candidates := 0
	for _, entry := range entries {
		// A run whose start was killed holds nothing, so no option spares it.
		if entry.Problem == "" || !c.neverBegan(entry) {
			if !entry.prunable(options.Unfinished) {
				continue
			}
			if candidates++; candidates <= options.Keep || time.Since(entry.active) < options.OlderThan {
				continue
			}
		}
		removed := options.DryRun
		if !removed {
			if removed, err = c.remove(entry); err != nil {
				return pruned, err
			}
		}
		if removed {
			pruned = append(pruned, entry)
		}
	}
	// A prune that was killed may have left the space of sessions that are gone.
	if c.recorded != nil && fsutil.Exists(filepath.Join(c.recorded.Store(), rundir.SessionsFolder)) && c.recorded.Store() != "" && !options.DryRun {
		err = c.recorded.Compact(ctx)
	}
	return pruned, err
}

func (c Catalog) neverBegan(entry Entry) bool {
	if rundir.IsSession(entry.Dir) { // Its hooks may still be at their first capture.
		return time.Since(entry.active) > time.Hour && (!journal.IsRun(entry.Dir) || rundir.NeverBegan(entry.Dir))
	}
	return !dirlock.Attended(entry.Dir) && rundir.NeverBegan(entry.Dir)
}

// prunable is never true of a run that waits for a person's answer, is damaged or is being worked on.
func (e Entry) prunable(unfinished bool) bool {
	if e.summary != nil {
		return !e.summary.Open()
	}
	crashed := e.Status == history.Running && !dirlock.Attended(e.Dir)
	return e.Status.Finished() || unfinished && (e.Status == history.Paused || crashed)
}

func (c Catalog) remove(entry Entry) (removed bool, err error) {
	if rundir.IsSession(entry.Dir) {
		return session.Remove(entry.Dir, cmp.Or(entry.summary, &session.Summary{}).Stamp)
	}
	if !entry.Status.Finished() { // Only the workspace's lock shows that nobody is starting or resuming it.
		lock, err := dirlock.Acquire(c.workspace)
		if errors.Is(err, dirlock.ErrBusy) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		defer lock.Close()
	}
	return true, rundir.RemoveRun(entry.Dir)
}

// Trim removes the oldest sessions until the repository's history is within max-history, and returns them.
func (c Catalog) Trim(ctx context.Context) ([]Entry, error) {
	before := c.sessions(ctx)
	if len(before) == 0 {
		return nil, nil
	}
	err := c.recorded.Trim(ctx)
	return slices.DeleteFunc(before, func(entry Entry) bool { return fsutil.Exists(entry.Dir) }), err
}
