package isolation

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
)

// places are the folders that the commands of one workspace must not use, and the exceptions.
type places struct {
	workspace string
	// originals stand for the workspace. Some may no longer exist.
	originals []string
	// hidden are their Git directories.
	hidden  []string
	allowed []string
	// lender, if the workspace is a scratch copy, is the one that it copies.
	lender string
}

func placesOf(limits rundir.SandboxPolicy, workspace string, env []string) places {
	p := places{workspace: workspace, allowed: sandbox.Real(limits.Allow...)}
	home := resolved(environ.Get(env, "HOME"))
	// A home folder under Git holds the tool chains too, and cannot be done without.
	wanted := func(dir string) bool {
		return !rundir.NoProject(dir, home) && !sandbox.Within(dir, workspace) &&
			!sandbox.WithinAny(dir, slices.Concat(p.originals, p.hidden, p.allowed))
	}
	var relatives, gitDirs []string
	for _, original := range limits.Originals {
		if original = resolved(original); wanted(original) {
			p.originals = append(p.originals, original)
			repository := gitdir.Of(original)
			gitDir, worktrees := repository.Common, repository.Worktrees()
			relatives, gitDirs = append(relatives, worktrees...), append(gitDirs, gitDir)
		}
	}
	for _, worktree := range sandbox.Real(relatives...) {
		if wanted(worktree) {
			p.originals = append(p.originals, worktree)
		}
	}
	for _, gitDir := range sandbox.Real(gitDirs...) {
		if wanted(gitDir) {
			p.hidden = append(p.hidden, gitDir)
		}
	}
	needed := []string{home}
	if !limits.Sandbox {
		needed = append(needed, environ.Get(env, "TMPDIR"))
	}
	for _, dir := range sandbox.Real(needed...) {
		if sandbox.WithinAny(dir, p.originals) && !slices.Contains(p.originals, dir) {
			p.allowed = append(p.allowed, dir)
		}
	}
	return p
}

// originalOf returns the innermost original that holds a path, unless commands may use that path as it is.
func (p places) originalOf(path string) (original string) {
	if sandbox.WithinAny(path, p.allowed) {
		return ""
	}
	for _, dir := range p.originals {
		if sandbox.Within(path, dir) && len(dir) > len(original) {
			original = dir
		}
	}
	if sandbox.Within(path, p.workspace) {
		return ""
	}
	return original
}

// moved returns where a path of an original is in the workspace.
func (p places) moved(path, original string) string {
	rest := strings.TrimPrefix(path, original)
	if p.lender != "" && sandbox.WithinAny(p.lender+rest, p.allowed) {
		return p.lender + rest
	}
	return p.workspace + rest
}
