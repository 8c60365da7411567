package rundir

import (
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
)

// The folders of a repository's store.
const (
	// SessionsFolder holds a saved run for each session.
	SessionsFolder = "sessions"
	// WorktreesFolder holds a folder for each of the repository's worktrees, with a [RootFile].
	WorktreesFolder = "worktrees"
	// RootFile remembers where a worktree was last seen.
	RootFile = "root"
	// WorktreeFile, in a session's folder, remembers the name of its worktree's folder.
	WorktreeFile = "worktree"
)

// CacheFolder is a stat cache. A task run has its own, and a worktree's sessions share one in the worktree's folder.
const CacheFolder = "cache"

// CacheOf returns the stat cache of a run or session, or "" if there is no place for one.
func CacheOf(dir string) string {
	if IsSession(dir) {
		if dir = WorktreeOf(dir); dir == "" {
			return ""
		}
	}
	return filepath.Join(dir, CacheFolder)
}

// IsSession reports whether dir is a session in a repository's store.
func IsSession(dir string) bool {
	return filepath.Base(filepath.Dir(dir)) == SessionsFolder && fsutil.Exists(filepath.Join(dir, WorktreeFile))
}

// WorktreeOf returns the folder in which the store keeps what it knows of a session's worktree, or "" if that is lost.
func WorktreeOf(session string) string {
	var name string
	if !sealed.Load(filepath.Join(session, WorktreeFile), &name) || !filepath.IsLocal(name) {
		return ""
	}
	return filepath.Join(session, "..", "..", WorktreesFolder, name)
}

// sessionWorkspace is where a session's worktree was last seen, or "" if it is no longer there.
func sessionWorkspace(session string) string {
	var root []byte // A path need not be UTF-8.
	if worktree := WorktreeOf(session); worktree == "" || !sealed.Load(filepath.Join(worktree, RootFile), &root) || !fsutil.Exists(string(root)) {
		return ""
	}
	return string(root)
}
