package share

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// extraPaths lists the files in any tree of a history that neither the base nor HEAD has, and so no reviewer
// would expect. Where no repository has the base, those are the files that the final tree lacks.
func (j job) extraPaths(ctx context.Context, h *history.History, store source.Payloads, payloads []history.Payload) ([]string, error) {
	paths, visited := map[string]bool{}, map[placed]bool{}
	var visit func(dir placed) error
	visit = func(dir placed) error {
		if visited[dir] {
			return nil
		}
		visited[dir] = true
		entries, err := source.LoadNode(store, dir.path, dir.ref)
		for _, entry := range entries {
			if name := source.Join(dir.path, entry.Name); entry.IsFile() {
				paths[name] = true
			} else if err == nil {
				err = visit(placed{name, entry.Ref})
			}
		}
		return errors.Join(err, ctx.Err())
	}
	for _, payload := range payloads {
		if payload.Part == history.PartDirectory && payload.Path == "" {
			if err := visit(placed{"", payload.Ref}); err != nil {
				return nil, err
			}
		}
	}
	dir, base := archive.FindRepository(ctx, j.baseRevision(), j.folders())
	if dir == "" {
		err := source.Walk(store, h.FinalTree(), func(name string, _ events.TreeEntry) error {
			delete(paths, name)
			return nil
		})
		return slices.Sorted(maps.Keys(paths)), err
	}
	head := "HEAD"
	if commits := h.Created().Range; commits != nil && j.History.Workspace != "" {
		head = string(commits.Tip)
	}
	for _, commit := range []string{string(base), head} {
		committed, err := git.Blobs(ctx, dir, commit)
		if err != nil && commit != "HEAD" { // A new branch may have no commit.
			return nil, err
		}
		maps.DeleteFunc(paths, func(name string, _ bool) bool { return inCommit(committed, name) })
	}
	return slices.Sorted(maps.Keys(paths)), nil
}

// inCommit reports whether a commit has a path, or a submodule above it.
func inCommit(committed map[string]string, name string) bool {
	for ; name != ""; name, _ = source.Split(name) {
		if committed[name] != "" {
			return true
		}
	}
	return false
}

// exceptBase returns a set that finds no value which a commit's files hold.
func exceptBase(known *secret.Set, base *git.Revision) (*secret.Set, error) {
	public := secret.Values{}
	if err := base.Each(events.TreeEntry.IsFile, func(_ events.Ref, content io.Reader) error { return known.Collect(content, public) }); err != nil {
		return nil, err
	}
	return known.Except(public), nil
}
