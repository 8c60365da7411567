package isolation

import (
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/sandbox"
)

// editablePaths returns the folders from which the Python environments in use import projects that were installed as editable.
func editablePaths(env []string) (paths []string) {
	prefixes := []string{environ.Get(env, "VIRTUAL_ENV"), environ.Get(env, "CONDA_PREFIX"), environ.Get(env, "HOME") + "/.local"}
	for _, dir := range filepath.SplitList(environ.Get(env, "PATH")) {
		if fsutil.Exists(filepath.Join(dir, "../pyvenv.cfg")) {
			prefixes = append(prefixes, filepath.Dir(filepath.Clean(dir)))
		}
	}
	for _, prefix := range sandbox.Real(prefixes...) {
		for _, file := range matches(prefix, "lib/python*/site-packages/*.pth") {
			for line := range strings.Lines(string(fsutil.ReadSmall(file))) {
				paths = append(paths, strings.TrimSpace(line))
			}
		}
		// For a flat layout, setuptools writes MAPPING = {'package': '/project/package'} in a module.
		for _, file := range matches(prefix, "lib/python*/site-packages/__editable__*finder.py") {
			_, mapping, _ := strings.Cut(string(fsutil.ReadSmall(file)), "\nMAPPING")
			mapping, _, _ = strings.Cut(mapping, "\n")
			for text := range strings.SplitSeq(mapping, "'") {
				paths = append(paths, filepath.Dir(text))
			}
		}
	}
	return distinct(paths)
}
