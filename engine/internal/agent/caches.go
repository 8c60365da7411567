package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/toolcache"
)

// uses reports whether the project shows that it uses the folder's tool.
func (r Request) uses(folder toolcache.Folder) bool {
	return slices.ContainsFunc(strings.Fields(folder.Markers), func(name string) bool {
		return exists(filepath.Join(r.Dir, name)) || exists(filepath.Join(r.Workspace, name))
	})
}

// writableCaches returns the caches that exist, having made those of the project's own tools.
// Inside a sandbox a tool could not make one, and a sandbox that is given a missing folder may not start.
func (r Request) writableCaches() (paths []string) {
	if r.getenv("HOME") == "" {
		return nil
	}
	for _, folder := range toolcache.Folders(r.Env) {
		if filepath.IsAbs(folder.Path) && r.uses(folder) {
			_ = os.MkdirAll(folder.Path, 0o755) // One that cannot be made is left out below.
		}
		if isFolder(folder.Path) {
			paths = append(paths, folder.Path)
		}
	}
	return paths
}

// dependencySources returns the folders outside the workspace that hold the source of the project's dependencies.
func (r Request) dependencySources() []string {
	paths := []string{r.getenv("VIRTUAL_ENV"), r.getenv("GEM_HOME")}
	for _, folder := range toolcache.Folders(r.Env) {
		if folder.Source && r.uses(folder) {
			paths = append(paths, folder.Path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !isFolder(path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}
