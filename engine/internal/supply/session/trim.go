package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

const (
	// week is how long a session is safe from trimming.
	week = 7 * 24 * time.Hour
	// maxFileWhenFull is the size of the largest file that is captured once the history is past twice its limit.
	maxFileWhenFull = 1 << 20
	// trimFile, in a store, remembers a [trimmed].
	trimFile = "trimmed"
)

// trimmed is what trimming has done in a store.
type trimmed struct {
	// At is when it last looked. Size is the store's size since then, if that is past the limit and nothing more could go.
	At    time.Time
	Size  int64
	Limit int64
	// Removed names the latest sessions that it deleted, and RemovedAt is when it last did.
	Removed   []string
	RemovedAt time.Time
}

func (w *Workspace) lastTrim() (last trimmed) {
	sealed.Load(filepath.Join(w.Store(), trimFile), &last)
	return last
}

// TrimReport says what max-history has lately cost, and whether the history is past it now. It is empty if there is nothing to say.
func (w *Workspace) TrimReport() string {
	var parts []string
	last := w.lastTrim()
	if len(last.Removed) > 0 && time.Since(last.RemovedAt) < 4*week {
		parts = append(parts, fmt.Sprintf("To stay within max-history, these sessions were deleted, the last on %s: %s.", last.RemovedAt.Local().Format(time.DateOnly), strings.Join(last.Removed, ", ")))
	}
	if settings, err := w.settings(); err == nil && w.id != "" && w.Size() > settings.MaxHistory {
		parts = append(parts, fmt.Sprintf("The history takes %s, which is past max-history (%s). Raise that, or delete sessions with `autocode prune`.",
			humanize.IBytes(uint64(w.Size())), humanize.IBytes(uint64(settings.MaxHistory))))
		if last.Size > 2*settings.MaxHistory {
			parts = append(parts, "Until then, files over 1 MiB are not captured.")
		}
	}
	return strings.Join(parts, " ")
}

// dueForTrim reports whether the store is past max-history, and has changed enough since trimming last looked.
func (w *Workspace) dueForTrim() (due bool, size int64) {
	settings, err := w.settings()
	size, last := w.Size(), w.lastTrim()
	if err != nil {
		return false, size
	} else if size <= settings.MaxHistory {
		return last.Size > 0, size
	}
	return last.Limit != settings.MaxHistory || size > last.Size+last.Size/10 || size < last.Size || time.Since(last.At).Abs() > 24*time.Hour, size
}

// Trim journals the turns that hooks have left in their logs. It then removes the oldest sessions until the
// store is within max-history, but only if that can be reached without those of the last 7 days.
func (w *Workspace) Trim(ctx context.Context) (err error) {
	for _, dir := range w.Sessions() {
		if logs := turnlog.Logs(dir); len(logs) > 0 && logs[0].Closed && w.Holds(dir) {
			agent, _, _ := strings.Cut(filepath.Base(dir), "-")
			s := &Session{Dir: dir, workspace: w, agent: agent}
			if trouble := errors.Join(s.Settle(ctx), s.Close()); trouble != nil {
				logTrouble(w.host, agent, s, trouble)
			}
		}
	}
	lock, err := dirlock.Acquire(filepath.Join(w.Store(), rundir.SessionsFolder))
	if err != nil {
		return nil //nolint:nilerr // Another process is trimming, or there is no session.
	}
	defer lock.Close()
	settings, err := w.settings()
	last := w.lastTrim()
	if due, _ := w.dueForTrim(); err != nil || !due {
		return err
	}
	if w.Size() > settings.MaxHistory {
		var removed []string
		if removed, err = w.removeOldest(ctx, settings.MaxHistory, time.Now().Add(-week)); len(removed) > 0 {
			last.Removed, last.RemovedAt = append(last.Removed, removed...), time.Now()
			last.Removed = last.Removed[max(0, len(last.Removed)-20):]
		}
	}
	if last.At, last.Size, last.Limit = time.Now(), w.Size(), settings.MaxHistory; last.Size <= settings.MaxHistory {
		last.Size = 0
	}
	return errors.Join(err, sealed.Save(filepath.Join(w.Store(), trimFile), last))
}

// removeOldest weighs the sessions from the newest to the oldest, each by what no newer one needs too.
func (w *Workspace) removeOldest(ctx context.Context, limit int64, sparedSince time.Time) (removed []string, err error) {
	summaries, dirs := map[string]Summary{}, w.Sessions()
	for _, dir := range dirs {
		summaries[dir], _ = Summarize(ctx, dir, false) // One that is damaged has none, and stays.
	}
	spared := func(dir string) bool {
		return summaries[dir].Stamp == "" || summaries[dir].Active.After(sparedSince) || summaries[dir].Open() || summaries[dir].Target.Run != "" || !w.Owns(dir)
	}
	slices.SortStableFunc(dirs, func(a, b string) int {
		if spared(a) != spared(b) {
			return map[bool]int{true: -1, false: 1}[spared(a)]
		}
		return summaries[b].Active.Compare(summaries[a].Active)
	})
	store, err := journal.OpenStore(w.Store())
	if err != nil {
		return nil, err
	}
	defer store.Close()
	listing, counted, weight, listed := history.NewListing(store.Pack()), map[events.Ref]bool{}, int64(0), 0
	var doomed []string
	for _, dir := range dirs {
		if err := errors.Join(listSession(store, dir, listing), ctx.Err()); err != nil && !isDamage(err) {
			return nil, err
		}
		weight, listed = weight+sessionSize+store.Pack().Weigh(history.RefsOf(listing.Payloads[listed:]), counted), len(listing.Payloads)
		switch {
		case spared(dir) && weight > limit:
			return nil, nil // No removal can help.
		case !spared(dir) && weight > limit-limit/10: // This leaves some room, so that the next prompt need not trim again.
			doomed = append(doomed, dir)
		}
	}
	if weight <= limit { // The rest of the store is waste.
		doomed = nil
	}
	for _, dir := range doomed {
		if gone, err := Remove(dir, summaries[dir].Stamp); err != nil {
			return removed, err
		} else if gone {
			removed = append(removed, filepath.Base(dir))
		}
	}
	// The record of an undo lasts as long as its target. An older one may be the target of a newer.
	for _, dir := range slices.Backward(dirs) {
		if target := summaries[dir].Target.Run; target != "" && summaries[dir].Active.Before(sparedSince) && !w.HasRun(target) {
			if _, err := Remove(dir, summaries[dir].Stamp); err != nil {
				return removed, err
			}
		}
	}
	return removed, w.Compact(ctx)
}

// HasRun reports whether a session of the repository, or a task run of this workspace, has a name.
func (w *Workspace) HasRun(name string) bool {
	return fsutil.Exists(filepath.Join(w.Store(), rundir.SessionsFolder, name)) || fsutil.Exists(filepath.Join(rundir.RunsDir(w.Root), name))
}
