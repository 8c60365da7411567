package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/events"
)

// Turn is a turn with the run or session that it belongs to.
type Turn struct {
	history.Turn
	Name, Dir string
	// Worktree is the folder in which it took place, or empty if that is gone. Here says that this is the catalog's own workspace.
	Worktree string
	Here     bool
	// Origin is set for a turn that was imported or pulled, and says from where.
	Origin string
	// nameless says that such a turn does not know the position that it had in its own session.
	nameless bool
	// Undone says that all its changes have been taken back, and UndoneCalls holds the At of each call of which that is so.
	Undone      bool
	UndoneCalls map[string]bool
	// Damage is set in place of all else for a session that cannot be read, and says why.
	Damage string
}

// Position names the turn.
func (t Turn) Position() history.Position {
	return history.Position{Run: t.Name, At: string(t.Dispatch)}
}

// PositionOf names one of its calls.
func (t Turn) PositionOf(call history.Call) history.Position {
	return history.Position{Run: t.Name, At: call.At}
}

// Filter narrows what [Catalog.Log] returns. A zero field narrows nothing.
type Filter struct {
	// Path is a file or folder that the turn changed, relative to the workspace and with slashes.
	Path string
	// Grep is text in the prompt, the answer or a call's label, in any letter case.
	Grep  string
	Since time.Time
	// Agent is the name of the agent, and Branch one that the turn was on.
	Agent, Branch string
	// Limit is the most turns to return.
	Limit int
	// Range, such as main..HEAD, keeps the turns that are its history. Commit keeps only those whose work is in that commit.
	Range, Commit string
}

func (f Filter) admits(turn history.Turn) bool {
	touches := func(path string) bool { return path == f.Path || strings.HasPrefix(path, f.Path+"/") }
	if turn.At.Before(f.Since) || f.Path != "" && f.Path != "." && !slices.ContainsFunc(turn.Paths, touches) {
		return false
	}
	onBranch := func(call history.Call) bool { return call.Checkout.Branch == f.Branch }
	if f.Agent != "" && turn.Agent != f.Agent || f.Branch != "" && turn.Checkout().Branch != f.Branch && !slices.ContainsFunc(turn.Calls, onBranch) {
		return false
	}
	says := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(f.Grep)) }
	return f.Grep == "" || says(turn.Prompt) || says(turn.Answer) || slices.ContainsFunc(turn.Calls, func(call history.Call) bool { return says(call.Label) })
}

// Log returns the turns of all task runs and sessions that pass a filter, newest first. One that cannot be read is passed over with a warning.
func (c Catalog) Log(ctx context.Context, filter Filter, observer caller.Observer) ([]Turn, error) {
	turns, err := c.LogWithDamage(ctx, filter)
	return slices.DeleteFunc(turns, func(turn Turn) bool {
		if turn.Damage != "" {
			observer.Warn("%s cannot be read, and is left out: %s", turn.Name, turn.Damage)
		}
		return turn.Damage != ""
	}), err
}

// LogWithDamage is like Log, but gives what cannot be read a place among the turns.
func (c Catalog) LogWithDamage(ctx context.Context, filter Filter) (turns []Turn, err error) {
	if filter.Range != "" || filter.Commit != "" {
		return c.logOfCommits(ctx, filter)
	}
	entries, err := c.taskRuns()
	if err != nil {
		return nil, err
	}
	entries = append(entries, latestFirst(append(c.sessions(ctx), describeAll(ctx, c.importsAbout(ctx), false)...))...)
	var operations, damaged []Turn
	// No turn is later than its session's last activity, so once enough is found the older ones need not be read.
	const batch = 64
	for some := range slices.Chunk(entries, batch) {
		if first := some[0]; first.summary != nil && (first.summary.Order < events.OrderAt(filter.Since) || filter.Limit > 0 && len(turns) == filter.Limit && first.summary.Order < turns[len(turns)-1].Order) {
			break
		}
		found := make([][]Turn, len(some))
		onEveryCore(len(some), func(n int) {
			var err error
			if found[n], err = c.turnsOf(ctx, some[n]); err != nil && ctx.Err() == nil {
				found[n] = c.damaged(some[n], err)
			}
		})
		for _, turn := range slices.Concat(found...) {
			if turn.Notes.Operation.Kind != "" {
				operations = append(operations, turn)
			}
			if turn.Damage != "" {
				damaged = append(damaged, turn)
			} else if filter.admits(turn.Turn) {
				turns = append(turns, turn)
			}
		}
		if turns = withoutCopies(newestFirst(turns)); filter.Limit > 0 {
			turns = turns[:min(len(turns), filter.Limit)]
		}
	}
	markUndone(turns, newestFirst(operations))
	return newestFirst(append(turns, damaged...)), ctx.Err()
}

func (c Catalog) logOfCommits(ctx context.Context, filter Filter) ([]Turn, error) {
	find, text := c.Range, filter.Range
	if filter.Commit != "" {
		find, text = c.commit, filter.Commit
	}
	r, err := find(ctx, text)
	if err != nil {
		return nil, err
	}
	turns := slices.DeleteFunc(r.Turns, func(turn Turn) bool { return !filter.admits(turn.Turn) })
	if filter.Limit > 0 {
		turns = turns[:min(len(turns), filter.Limit)]
	}
	return append(turns, r.Damaged...), nil
}

func newestFirst(turns []Turn) []Turn {
	slices.SortStableFunc(turns, func(a, b Turn) int { return cmp.Compare(b.Order, a.Order) })
	return turns
}

// damaged returns the turn that stands for a run which cannot be read, or none if that never began.
func (c Catalog) damaged(entry Entry, cause error) []Turn {
	if rundir.NeverBegan(entry.Dir) {
		return nil
	}
	turn := Turn{Name: entry.Name, Dir: entry.Dir, Damage: problemOf(cause), Here: !entry.imported && (rundir.WorktreeOf(entry.Dir) == "" || c.recorded.Holds(entry.Dir))}
	turn.At, turn.Order = entry.active, events.OrderAt(entry.active)
	return []Turn{turn}
}

// turnsOf returns a run's turns, newest first.
func (c Catalog) turnsOf(ctx context.Context, entry Entry) (turns []Turn, err error) {
	var all []history.Turn
	base := Turn{Name: entry.Name, Dir: entry.Dir, Worktree: c.workspace, Here: true}
	if entry.session || entry.imported {
		summary, err := session.Summarize(ctx, entry.Dir, true)
		if err != nil {
			return nil, err
		}
		if all, base.Here = summary.Turns, entry.session && c.recorded.Holds(entry.Dir); entry.session && !base.Here {
			base.Worktree = rundir.WorkspaceAround(entry.Dir)
		}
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
	// Within a run the order is that of its events, whatever the clock said.
	for n := 1; n < len(all); n++ {
		all[n].Order = max(all[n].Order, all[n-1].Order+1)
	}
	for _, base.Turn = range slices.Backward(history.JoinTurns(all)) {
		turns = append(turns, base)
	}
	if entry.imported {
		adopt(turns, ArrivalOf(entry.Dir))
	}
	return turns, nil
}
