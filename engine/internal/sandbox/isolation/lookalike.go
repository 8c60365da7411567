package isolation

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// lookalikes returns the folders at or above the paths that hold the history's project.
// That finds an original of which this user has no memory, as with a recording from another account.
func lookalikes(h *history.History, paths []string) (found []string) {
	var tops []events.Tree
	for _, tree := range []events.Digest{h.FinalTree(), h.Created().Source} {
		if ref, err := source.RootRef(h.Store(), tree); err == nil {
			top, _ := source.LoadNode(h.Store(), "", ref) // The replay reports a tree that cannot be read.
			tops = append(tops, top)
		}
	}
	seen := map[string]bool{"/": true}
	for _, path := range paths {
		for dir := resolved(path); !seen[dir]; dir = filepath.Dir(dir) {
			if seen[dir] = true; slices.ContainsFunc(tops, func(top events.Tree) bool { return resembles(dir, top) }) {
				found = append(found, dir)
			}
		}
	}
	return found
}

// resembles reports whether a project has most of a tree's top names, or any other folder all of them. Names
// such as README are everywhere, so one file must be the very same, unless AutoCode has run in that folder.
func resembles(dir string, top events.Tree) bool {
	const enough = 64
	top = top[:min(len(top), enough)]
	present := slices.DeleteFunc(slices.Clone(top), func(entry events.TreeEntry) bool { return !fsutil.Exists(filepath.Join(dir, entry.Name)) })
	if len(present) == 0 || 2*len(present) <= len(top) || len(present) < len(top) && !isProject(dir) {
		return false
	}
	return fsutil.Exists(rundir.RunsDir(dir)) || slices.ContainsFunc(present, func(entry events.TreeEntry) bool {
		path := filepath.Join(dir, entry.Name)
		info, err := os.Lstat(path)
		return err == nil && info.Size() == entry.Ref.Size && info.Size() > 0 && events.Sum(fsutil.ReadSmall(path)) == entry.Ref.SHA256
	})
}
