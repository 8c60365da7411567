package gitdir

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

// Folders are where Git keeps a worktree's data. Both are empty if there is no repository.
type Folders struct {
	// Own belongs to this worktree, and Common is shared by all of the repository's.
	Own, Common string
}

// Named returns the folder that a worktree's .git is or names. That need not exist.
func Named(root string) string {
	dotGit := filepath.Join(root, ".git")
	return cmp.Or(follow(dotGit, "gitdir: "), dotGit)
}

// Of returns the folders of the worktree whose top is root.
func Of(root string) Folders {
	own := Named(root)
	if !fsutil.Exists(filepath.Join(own, "HEAD")) {
		return Folders{}
	}
	return Folders{own, cmp.Or(follow(filepath.Join(own, "commondir"), ""), own)}
}

// Worktrees lists the top folders of the repository's worktrees that are still there.
func (f Folders) Worktrees() (roots []string) {
	if f.Common == "" {
		return nil
	}
	if filepath.Base(f.Common) == ".git" {
		roots = append(roots, filepath.Dir(f.Common))
	}
	linked, _ := os.ReadDir(filepath.Join(f.Common, "worktrees")) // Most repositories have none.
	for _, entry := range linked {
		if dotGit := follow(filepath.Join(f.Common, "worktrees", entry.Name(), "gitdir"), ""); fsutil.Exists(dotGit) {
			roots = append(roots, filepath.Dir(dotGit))
		}
	}
	return roots
}

// ClonedAt returns the second in which HEAD's log began with a clone, or zero.
func (f Folders) ClonedAt() time.Time {
	first, _, _ := strings.Cut(string(fsutil.ReadSmall(filepath.Join(f.Own, "logs", "HEAD"))), "\n")
	entry, _, cloned := strings.Cut(first, "\tclone: ")
	var seconds int64
	if _, err := fmt.Sscan(entry[strings.LastIndexByte(entry, '>')+1:], &seconds); err != nil || !cloned {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// follow returns the path that a file holds after a prefix, or "" if it holds none.
func follow(file, prefix string) string {
	path, named := strings.CutPrefix(strings.TrimRight(string(fsutil.ReadSmall(file)), "\r\n"), prefix)
	if !named || path == "" || strings.ContainsRune(path, 0) {
		return ""
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(file), path)
}
