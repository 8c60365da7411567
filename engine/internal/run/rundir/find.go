package rundir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

// FindWorkspace returns the nearest folder from dir upwards with a .autocode or .git, else dir. The search
// ends below a folder that is [NoProject], so a stray ~/.autocode or a repository of dotfiles takes in nothing.
func FindWorkspace(dir, home string) (string, error) {
	if NoProject(dir, home) {
		return "", fmt.Errorf("%s is not a project's folder; go into one, or name this one with --workspace if you mean it", dir)
	}
	for at := dir; !NoProject(at, home); at = filepath.Dir(at) {
		if fsutil.Exists(filepath.Join(at, Home)) || fsutil.Exists(filepath.Join(at, ".git")) {
			return at, nil
		}
	}
	return dir, nil
}

// NoProject reports whether dir is the root, the home folder, or one such as /tmp that all users share.
func NoProject(dir, home string) bool {
	info, err := os.Stat(dir)
	if err != nil || dir == filepath.Dir(dir) {
		return dir == filepath.Dir(dir)
	}
	if homeInfo, err := os.Stat(home); err == nil && os.SameFile(info, homeInfo) {
		return true
	}
	return info.Mode()&fs.ModeSticky != 0 && info.Mode()&0o002 != 0
}
