package checks

import (
	"context"
	"slices"

	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Try runs a round once, from a clean start on State.Source, which need not be a tree of the history. The summary's
// SourceAfter is what the commands made of it. Of the conditions, the entries in behind come last in PATH.
func (f *Fresh) Try(ctx context.Context, r Round, noted events.Conditions, behind []string) (summary events.Summary, err error) {
	tree := r.State.Source
	noted.Installs = dependencies.ForTree(noted.Installs, func(name string) bool {
		entry, _ := source.Lookup(r.Store, tree, name) // Damage is met again by whoever writes the tree.
		return entry.IsFile()
	})
	summary = events.Summary{Source: tree, SourceAfter: tree, Conditions: noted}
	if _, err := f.Replica.Reset(ctx, tree); err != nil {
		return summary, err
	}
	noted.Path = slices.DeleteFunc(slices.Clone(noted.Path), func(entry string) bool { return slices.Contains(behind, entry) })
	if r, err = f.clean(r, tree, noted.Dependencies); err != nil {
		return summary, err
	}
	r.supply.behind = behind
	// As in a clone, no file is newer than another.
	r.Tree.AwaitDates()
	times, err := r.Tree.SetTimeOrder(ctx, [][]string{slices.Concat(r.Tree.TimeOrder()...)})
	if err != nil {
		return summary, err
	}
	if err := f.Replica.CopyIn(r.CopyIn); err != nil {
		return summary, err
	}
	if err := f.Replica.ShowGit(ctx, r.State.Created, noted.Git, times); err != nil {
		return summary, err
	}
	only, err := r.pass(ctx, tree, "")
	if summary.Receipts = only.receipts; err != nil {
		return summary, err
	}
	summary, err = r.conclude(ctx, summary)
	summary.SourceAfter = only.left
	return summary, err
}
