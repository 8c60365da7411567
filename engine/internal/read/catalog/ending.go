package catalog

import (
	"context"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// How well a history suits the proof of a commit. Each is better than the one before.
const (
	otherFiles = iota
	// moreFiles has all the commit's files, and some that were not committed.
	moreFiles
	sameFiles
	// withChecks is added for a history whose last round of checks is on its final tree.
	withChecks = sameFiles
)

// EndingOn returns the folder of the newest history whose final tree has a commit's files, or "" if there is none, and whether it ends with checks.
// One that ends with checks comes before one that does not, and then one with no other files before one that has more.
func (c Catalog) EndingOn(ctx context.Context, revision string) (dir string, checked bool, err error) {
	if !git.IsRepository(c.workspace) {
		return "", false, nil
	}
	entries, err := c.wholeTaskRuns()
	if entries = latestFirst(append(entries, c.recordedAnywhere(ctx)...)); err != nil || len(entries) == 0 {
		return "", false, err
	}
	id, err := git.ResolveCommit(ctx, c.workspace, revision)
	if err != nil {
		return "", false, err
	}
	commit, err := git.OpenRevision(ctx, c.workspace, id)
	if err != nil {
		return "", false, err
	}
	defer commit.Close()
	files := slices.DeleteFunc(slices.Clone(commit.Entries), func(entry events.TreeEntry) bool { return !entry.IsFile() || git.IsReserved(entry.Name) })
	// What the commit itself changed tells most histories apart at once.
	changed := map[string]int{}
	_ = git.Diff(ctx, c.workspace, id+"^", id, func(file git.FilePatch) { changed[file.Path] = 1 }) // It may have no parent.
	slices.SortStableFunc(files, func(a, b events.TreeEntry) int { return changed[b.Name] - changed[a.Name] })
	found, best := "", otherFiles
	for _, entry := range entries {
		if fit := fitOf(ctx, entry, id, files); fit > best {
			if found, best = entry.Dir, fit; best == sameFiles+withChecks {
				break
			}
		}
	}
	return found, best > withChecks, ctx.Err()
}

func fitOf(ctx context.Context, entry Entry, commit events.CommitID, files []events.TreeEntry) (fit int) {
	if entry.Agent == events.ProviderAutoCode && !entry.imported || ctx.Err() != nil {
		return otherFiles
	}
	h, err := history.Open(entry.Dir)
	if err != nil {
		return otherFiles
	}
	defer h.Close()
	if fit = compareFiles(h, commit, files); fit == otherFiles {
		return fit
	}
	if round := h.LastRound(); round != nil && round.SourceAfter == h.FinalTree() {
		fit += withChecks
	}
	return fit
}

func compareFiles(h *history.History, commit events.CommitID, files []events.TreeEntry) int {
	// Git may have converted the files of a range's own tip, and some may be excluded.
	if commits := h.Created().Range; commits != nil && commits.Tip == commit {
		return sameFiles
	}
	tree := h.FinalTree()
	for _, file := range files {
		if recorded, err := source.Lookup(h.Store(), tree, file.Name); err != nil || recorded.Ref != file.Ref {
			return otherFiles
		}
	}
	count := 0
	err := source.Walk(h.Store(), tree, func(_ string, entry events.TreeEntry) error {
		if entry.IsFile() {
			count++
		}
		return nil
	})
	if err != nil {
		return otherFiles
	} else if count > len(files) {
		return moreFiles
	}
	return sameFiles
}
