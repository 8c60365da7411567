package isolation

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/sandbox"
)

// foreignPath returns a path in a command that seems to name the project where it lay on another machine.
// Such a check can pass for lack of the files, as `! grep -r TODO /home/ann/app` does.
func (p places) foreignPath(command string) string {
	named, makesFolders := pathsIn(command, ""), strings.Contains(command, "mkdir")
	for _, found := range mentions(command, "", slices.Concat(p.originals, p.allowed, []string{p.workspace})) {
		path := filepath.Clean(found.path)
		if sandbox.WithinAny(resolved(path), slices.Concat(p.originals, p.allowed, []string{p.workspace})) {
			continue
		}
		names := strings.Split(path, "/")[1:]
		if len(names) < 3 || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") }) {
			continue
		}
		inHome := names[0] == "home" || names[0] == "Users"
		if inHome && !fsutil.Exists("/"+filepath.Join(names[:2]...)) && names[1] != "linuxbrew" {
			return path
		}
		// Elsewhere it takes a missing folder, which the command did not make, before a path of the tree.
		system := slices.Contains(strings.Fields("bin dev etc lib nix opt proc run sys usr"), names[0]) && !sandbox.Within(path, "/dev/shm")
		if system || !inHome && !fsutil.Exists("/"+names[0]) || makesFolders {
			continue
		}
		for n := 2; n < len(names); n++ {
			folder := "/" + filepath.Join(names[:n]...)
			madeHere := slices.Contains(named, folder)
			if !madeHere && !fsutil.Exists(folder) && fsutil.Exists(filepath.Join(p.workspace, filepath.Join(names[n:]...))) {
				return path
			}
		}
	}
	return ""
}
