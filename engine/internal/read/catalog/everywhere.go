package catalog

import (
	"cmp"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/supply/session"
)

// Everywhere returns the catalog of each repository that has had a session, also of one that is gone.
func Everywhere(host caller.Host) (all []Catalog, err error) {
	worktrees, err := session.Everywhere(host)
	for _, w := range worktrees {
		all = append(all, Catalog{workspace: cmp.Or(w.Root, w.Store()), recorded: w})
	}
	return all, err
}

// Worktree is the catalog's own folder. It is empty if the repository is gone.
func (c Catalog) Worktree() string {
	if c.recorded != nil {
		return c.recorded.Root
	}
	return c.workspace
}
