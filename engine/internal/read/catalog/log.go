package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/session"
)

// Turn is a turn with the run or session that it belongs to.
type Turn struct {
	history.Turn
	Name, Dir string
	// Here says that it took place in the catalog's own workspace, and not in another worktree.
	Here bool
}

// Filter narrows what [Catalog.Log] returns. A zero field narrows nothing.
type Filter struct {
	// Path is a file or folder that the turn changed, relative to the workspace and with slashes.
	Path string
	// Grep is text in the prompt, the answer or a call's label, in any letter case.
	Grep  string
	Since time.Time
	// Limit is the most turns to return.
	Limit int
}

func (f Filter) admits(turn history.Turn) bool {
	touches := func(path string) bool { return path == f.Path || strings.HasPrefix(path, f.Path+"/") }
	if turn.At.Before(f.Since) || f.Path != "" && f.Path != "." && !slices.ContainsFunc(turn.Paths, touches) {
		return false
	}
	says := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(f.Grep)) }
	return f.Grep == "" || says(turn.Prompt) || says(turn.Answer) || slices.ContainsFunc(turn.Calls, func(call history.Call) bool { return says(call.Label) })
}

// Log returns the turns of all task runs and sessions that pass a filter, newest first. One that cannot be read is passed over with a warning.
func (c Catalog) Log(ctx context.Context, filter Filter, observer caller.Observer) (turns []Turn, err error) {
	entries, err := c.taskRuns()
	if err != nil {
		return nil, err
	}
	entries = append(entries, c.sessions(ctx)...)
	// A session is no later than its last activity, so once enough is found the older ones need not be read.
	const batch = 64
	for some := range slices.Chunk(entries, batch) {
		if first := some[0]; first.summary != nil && (first.active.Before(filter.Since) || filter.Limit > 0 && len(turns) == filter.Limit && first.active.Before(turns[len(turns)-1].At)) {
			break
		}
		found := make([][]Turn, len(some))
		onEveryCore(len(some), func(n int) {
			var err error
			if found[n], err = c.turnsOf(ctx, some[n], filter); err != nil && ctx.Err() == nil && !rundir.NeverBegan(some[n].Dir) {
				observer.Warn("%s cannot be read, and is left out: %s", some[n].Name, problemOf(err))
			}
		})
		turns = append(turns, slices.Concat(found...)...)
		slices.SortStableFunc(turns, func(a, b Turn) int { return b.At.Compare(a.At) })
		if filter.Limit > 0 {
			turns = turns[:min(len(turns), filter.Limit)]
		}
	}
	return turns, ctx.Err()
}

// turnsOf returns a run's turns that pass the filter, newest first.
func (c Catalog) turnsOf(ctx context.Context, entry Entry, filter Filter) (turns []Turn, err error) {
	all, here := []history.Turn(nil), true
	if rundir.IsSession(entry.Dir) {
		summary, err := session.Summarize(ctx, entry.Dir, true)
		if err != nil {
			return nil, err
		}
		all, here = summary.Turns, c.recorded.Holds(entry.Dir)
	} else {
		saved, err := history.Open(entry.Dir)
		if err != nil {
			return nil, err
		}
		defer saved.Close()
		if all, err = saved.Turns(ctx, 0); err != nil {
			return nil, err
		}
	}
	for _, turn := range slices.Backward(all) {
		if filter.admits(turn) {
			turns = append(turns, Turn{turn, entry.Name, entry.Dir, here})
		}
	}
	return turns, nil
}
