package replica

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Sweep removes the [Replica.Leftovers].
func (r *Replica) Sweep(tree events.Digest, keep []string) error {
	leftovers, err := r.Leftovers(tree, keep)
	if err != nil {
		return err
	}
	for _, path := range leftovers {
		if err := RemoveAll(filepath.Join(r.Root, path)); err != nil {
			return fmt.Errorf("remove what an earlier round left: %w", err)
		}
	}
	return nil
}

// Leftovers lists, each at its top, whatever is in a replica besides the tree that it holds, ignored
// or not. The paths to keep, the run's own folder and the repository, which is for [Replica.ShowGit], do not count.
func (r *Replica) Leftovers(tree events.Digest, keep []string) (paths []string, err error) {
	top, err := source.RootRef(r.Store, tree)
	if err != nil {
		return nil, err
	}
	keep = append(slices.Clip(keep), rundir.Home, ".git")
	var visit func(dir string, ref events.Ref) error
	visit = func(dir string, ref events.Ref) error {
		node, err := source.LoadNode(r.Store, dir, ref)
		if err != nil {
			return err
		}
		entries, err := os.ReadDir(filepath.Join(r.Root, dir))
		if os.IsNotExist(err) { // An install may remove a folder.
			return nil
		}
		for _, entry := range entries {
			recorded := source.Find(node, entry.Name())
			if recorded.IsFile() || err != nil {
				continue
			}
			path := source.Join(dir, entry.Name())
			leadsOn := func(kept string) bool { return strings.HasPrefix(kept, path+"/") }
			switch {
			case slices.Contains(keep, path):
			case entry.IsDir() && (recorded.Kind == events.Directory || slices.ContainsFunc(keep, leadsOn)):
				err = visit(path, recorded.Ref)
			default:
				paths = append(paths, path)
			}
		}
		return err
	}
	return paths, visit("", top)
}
