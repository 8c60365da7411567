package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/journal"
)

// PruneOptions say what [Catalog.Prune] deletes. With neither Names nor All, that is only the remains of crashes.
type PruneOptions struct {
	// Names are runs and sessions to delete, damaged ones too.
	Names []string
	// All deletes every finished run and session that the next two fields do not spare.
	All bool
	// Keep spares this many of the newest.
	Keep int
	// OlderThan spares the runs that were created, and the sessions that were added to, more recently.
	OlderThan time.Duration
	DryRun    bool
	// Unfinished takes task runs that are paused or have crashed for finished.
	Unfinished bool
	// Confirm, if set, sees the history that would be deleted, and stops that by returning an error.
	Confirm func([]Entry) error
}

// Prune deletes runs and sessions, gives their space back, and returns them.
func (c Catalog) Prune(ctx context.Context, options PruneOptions) (pruned []Entry, err error) {
	entries, err := c.List(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := c.choose(entries, options)
	if err != nil {
		return nil, err
	}
	if options.Confirm != nil && !options.DryRun && len(chosen) > 0 {
		if err := options.Confirm(chosen); err != nil {
			return nil, err
		}
	}
	for _, entry := range entries {
		// A run whose start was killed holds nothing, so no option spares it.
		if !slices.Contains(chosen, entry) && (entry.Problem == "" || !entry.isEmptyRemains()) {
			continue
		}
		removed := options.DryRun
		if !removed {
			if removed, err = c.remove(entry); err != nil {
				return pruned, err
			}
		}
		if removed {
			pruned = append(pruned, entry)
		} else if slices.Contains(options.Names, entry.Name) {
			return pruned, fmt.Errorf("%s is being written, and was not deleted", entry.Name)
		}
	}
	// A prune that was killed may have left the space of sessions that are gone.
	if c.recorded != nil && c.recorded.Store() != "" && fsutil.Exists(c.recorded.Store()) && !options.DryRun {
		if err = errors.Join(c.recorded.Compact(ctx), c.compactImports(ctx)); errors.Is(err, syscall.ENOSPC) {
			err = fmt.Errorf("%w\nGiving space back takes room for a copy of the history that stays. Make some room and run `autocode prune`, or delete all with `autocode prune --all`", err)
		}
	}
	return pruned, err
}

// choose returns the history that the options ask to delete.
func (c Catalog) choose(entries []Entry, options PruneOptions) (chosen []Entry, err error) {
	// Imports are counted apart, so that none takes the place of a session among those to keep.
	going, candidates := map[string]bool{}, map[bool]int{}
	for _, name := range options.Names {
		if _, err := c.Named(name); err != nil {
			return nil, err
		}
		going[name] = true
	}
	isRecord := func(entry Entry) bool { return entry.summary != nil && !entry.summary.Target.IsZero() }
	for _, entry := range entries {
		switch {
		case going[entry.Name] && !entry.session && dirlock.Attended(entry.Dir):
			return nil, fmt.Errorf("%s is running, and cannot be deleted", entry.Name)
		case options.All && !isRecord(entry) && entry.prunable(options.Unfinished) && (!entry.session || c.recorded.Owns(entry.Dir)):
			if candidates[entry.imported]++; candidates[entry.imported] > options.Keep && time.Since(entry.active) >= options.OlderThan {
				going[entry.Name] = true
			}
		}
	}
	// The record of an undo lasts as long as its target, which is older. It also holds the files as the undo found them.
	for _, entry := range slices.Backward(entries) {
		if isRecord(entry) && entry.prunable(false) && time.Since(entry.active) >= options.OlderThan && c.recorded.Owns(entry.Dir) {
			target := entry.summary.Target.Run
			going[entry.Name] = going[entry.Name] || going[target] || options.All && !c.recorded.HasRun(target)
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return !going[entry.Name] }), nil
}

// isEmptyRemains reports whether a run was killed before it recorded anything, and is not being started now.
func (e Entry) isEmptyRemains() bool {
	if !e.session {
		return !dirlock.Attended(e.Dir) && rundir.NeverBegan(e.Dir)
	}
	// A session's hooks may still be at their first capture, and its logs hold turns before its journal does.
	return time.Since(e.active) > time.Hour && len(turnlog.Logs(e.Dir)) == 0 && (!journal.IsRun(e.Dir) || rundir.NeverBegan(e.Dir))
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
	if entry.session {
		return session.Remove(entry.Dir, cmp.Or(entry.summary, &session.Summary{}).Stamp)
	}
	if !entry.Status.Finished() && !entry.imported { // Only the workspace's lock shows that nobody is starting or resuming it.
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

// TrimReport says what max-history has lately cost, if anything.
func (c Catalog) TrimReport() string {
	if c.recorded == nil {
		return ""
	}
	return c.recorded.TrimReport()
}
