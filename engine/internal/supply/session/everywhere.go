package session

import (
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/caller"
)

// Everywhere returns one worktree of each repository that has a store. Root is empty for a repository that is gone.
func Everywhere(host caller.Host) (all []*Workspace, err error) {
	state, err := host.StateDir()
	if err != nil {
		return nil, err
	}
	stores, _ := os.ReadDir(filepath.Join(state, storesFolder)) // Nothing has been recorded yet if there is no such folder.
	for _, store := range stores {
		w := &Workspace{host: host, state: state, identity: identity{id: store.Name()}}
		for _, name := range w.worktreeNames() {
			if root := w.rootOf(name); root != "" {
				if there, err := At(root, host); err == nil && there.id == w.id {
					w = there
					break
				}
			}
		}
		all = append(all, w)
	}
	return all, nil
}
