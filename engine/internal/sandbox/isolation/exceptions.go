package isolation

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/tree/source"
)

// environmentOf returns the installed environment that a path below a folder is part of, or else the path.
func environmentOf(path, folder string) string {
	for dir := path; dir != folder && dir != "/"; dir = filepath.Dir(dir) {
		if isEnvironment(dir) {
			path = dir
		}
	}
	return path
}

func isEnvironment(dir string) bool {
	return filepath.Base(dir) == "node_modules" || fsutil.Exists(filepath.Join(dir, "pyvenv.cfg"))
}

// pointedAt returns the paths of the runner's workspace that a command or its environment names, itself or by an original.
func (r *Runner) pointedAt(spec process.Spec) (paths []string) {
	// These places have no workspace of their own, so that the runner's counts as an original.
	all := places{originals: append([]string{r.workspace}, r.limits.Originals...), allowed: r.limits.Allow}
	for _, text := range slices.Concat(spec.Argv, pointers(spec.Env), editablePaths(spec.Env)) {
		all.relocate(text, r.host.Getenv("HOME"), func(path, original string) bool {
			paths = append(paths, r.workspace+strings.TrimPrefix(path, original))
			return false
		})
	}
	return paths
}

// toLend returns what a command in a scratch copy points at that only the workspace has, such as its virtual
// environment. Both sides of a regression proof get the same, so it cannot make one fail and the other pass.
func (r *Runner) toLend(root string, spec process.Spec) (lent []string) {
	if root == r.workspace {
		return nil
	}
	for _, path := range r.pointedAt(spec) {
		path = environmentOf(path, r.workspace)
		// A check may have left a link here, to have something else lent.
		if slices.Equal(sandbox.Real(path), []string{path}) && !fsutil.Exists(root+strings.TrimPrefix(path, r.workspace)) && !sandbox.Within(path, filepath.Join(r.workspace, rundir.Home)) {
			lent = append(lent, path)
		}
	}
	return lent
}

// StartOwn is Start for the user's own checks in a live run. They run as they are, unless one
// in a scratch copy points back at the workspace, and so would test that on both sides of a regression proof.
func (r *Runner) StartOwn(ctx context.Context, spec process.Spec, root string, _ bool) (process.Exit, error) {
	if resolved(root) == r.workspace || len(r.pointedAt(spec)) == 0 {
		return process.Run(ctx, spec)
	}
	return r.start(ctx, spec, root, false)
}

// OwnFiles returns what a user's own command names by an absolute path and means as it is now:
// a script that the run did not change, and anything that the run never had.
func OwnFiles(limits rundir.SandboxPolicy, h *history.History, argv []string) (paths []string) {
	originals := places{originals: sandbox.Real(limits.Originals...)}
	first, last := h.Created().Source, h.FinalTree()
	for _, word := range argv {
		for _, path := range distinct(append(pathsIn(word, ""), word)) {
			path = filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
			info, err := os.Stat(path)
			if err != nil {
				continue
			}
			script := info.Mode().IsRegular() && (info.Mode()&0o100 != 0 || len(argv) > 1 && word == argv[1])
			original := originals.originalOf(path)
			if original == "" {
				if script { // The sandbox would not show it.
					paths = append(paths, path)
				}
				continue
			}
			// The replay reports a tree that cannot be read.
			name, _ := filepath.Rel(original, path)
			before, _ := source.Lookup(h.Store(), first, name)
			after, _ := source.Lookup(h.Store(), last, name)
			if before.Kind == 0 && after.Kind == 0 || script && (before.Kind == 0 || before == after) {
				paths = append(paths, environmentOf(path, original))
			}
		}
	}
	return sandbox.Real(paths...)
}
