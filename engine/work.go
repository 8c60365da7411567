package engine

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/work"
	"github.com/autocode/autocode/engine/internal/tree/patch"
)

// Work is the agents' own changes in some turns, as one patch. Git's changes and outside edits are not in it.
type Work struct{ inner *work.Patch }

// WorkOf joins the changes of turns that [Log] or [TurnAt] returned. If paths are given, which are
// relative to the workspace, only those files and folders count. The caller closes it.
func WorkOf(ctx context.Context, turns []Turn, paths ...string) (*Work, error) {
	inner, err := work.PatchOf(ctx, innerTurns(turns), paths)
	if err != nil {
		return nil, err
	}
	return &Work{inner}, nil
}

func innerTurns(turns []Turn) []catalog.Turn {
	return convert(turns, func(turn Turn) catalog.Turn { return *turn.inner })
}

// Replace makes it the work of other turns. That is quicker than a new [WorkOf], since the runs that it has read stay open.
func (w *Work) Replace(ctx context.Context, turns ...Turn) error {
	return w.inner.Replace(ctx, innerTurns(turns), nil)
}

// Each visits the changes, by path and with renames joined. A file comes twice only if someone else changed its lines between two calls.
func (w *Work) Each(ctx context.Context, visit func(Change) error) error {
	for _, change := range w.inner.Changes {
		if err := visit(change); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// Patch is like [History.Patch].
func (w *Work) Patch(out io.Writer, change Change) (DiffStat, error) {
	return patch.WriteChange(out, w.inner, change)
}

// Preview is like [History.Preview].
func (w *Work) Preview(out io.Writer, change Change) (DiffStat, error) {
	return patch.PreviewChange(out, w.inner, change)
}

// Converted is like [History.Converted].
func (w *Work) Converted(changes []Change) ([]string, error) { return w.inner.Converted(changes) }

// Close releases the runs that it reads.
func (w *Work) Close() error { return w.inner.Close() }

// AgentStats count the work of one agent with one model. A count that is known for none of its turns is nil.
type AgentStats = work.Stats

// Stats counts the turns that [Log] returns with these options, by agent and model.
func Stats(ctx context.Context, workspace string, options LogOptions, host Host) ([]AgentStats, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	return tally(ctx, []catalog.Catalog{known}, options, host)
}

// StatsEverywhere is [Stats] over every repository that has had a session. The workspace, if it is not empty, adds its task runs.
func StatsEverywhere(ctx context.Context, workspace string, options LogOptions, host Host) ([]AgentStats, error) {
	all, err := catalog.Everywhere(host)
	if err != nil {
		return nil, err
	}
	if workspace != "" {
		here, err := catalog.Of(workspace, host)
		if err != nil {
			return nil, err
		}
		all = slices.Insert(all, 0, here)
	}
	return tally(ctx, all, options, host)
}

func tally(ctx context.Context, catalogs []catalog.Catalog, options LogOptions, host Host) ([]AgentStats, error) {
	var sum work.Tally
	counted := map[string]bool{}
	for _, known := range catalogs {
		all, err := known.Log(ctx, LogOptions{}, host.Observer)
		if err != nil {
			return nil, err
		}
		chosen, err := known.Log(ctx, options, Observer{})
		if err != nil {
			return nil, err
		}
		chosen = slices.DeleteFunc(chosen, func(turn catalog.Turn) bool { return counted[turn.Dir] })
		if err := sum.Add(ctx, chosen, all, known.Worktree()); err != nil {
			return nil, err
		}
		for _, turn := range chosen {
			counted[turn.Dir] = true
		}
	}
	return sum.Rows(), nil
}
