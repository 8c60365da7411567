package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/journal"
)

// Home is the folder of a workspace that AutoCode keeps to itself.
const Home = ".autocode"

// RunsDir is where a workspace's runs are.
func RunsDir(workspace string) string { return filepath.Join(workspace, Home, "runs") }

// WorkspaceOf returns the workspace of a run's absolute path, if that has the shape WORKSPACE/.autocode/runs/NAME.
func WorkspaceOf(dir string) (workspace string, ok bool) {
	workspace = filepath.Dir(filepath.Dir(filepath.Dir(dir)))
	return workspace, RunsDir(workspace) == filepath.Dir(dir)
}

// Workdir returns as much of a run's workdir as is a real folder of the source, and whether that is all
// of it. A link is none, since a recording could point it anywhere and have its checks start there.
func Workdir(workspace, workdir string) (dir string, whole bool) {
	dir = workspace
	for name := range strings.SplitSeq(workdir, "/") {
		if name == "." || name == "" {
			continue
		}
		info, err := os.Lstat(filepath.Join(dir, name))
		if err != nil || !info.IsDir() || strings.EqualFold(name, ".git") || dir == workspace && strings.EqualFold(name, Home) {
			return dir, false
		}
		dir = filepath.Join(dir, name)
	}
	return dir, true
}

// Run is a folder among a workspace's runs.
type Run struct {
	Dir     string
	Created time.Time
}

// Runs lists a workspace's runs, newest first.
func Runs(workspace string) ([]Run, error) {
	entries, err := os.ReadDir(RunsDir(workspace))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []Run
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !entry.IsDir() || strings.HasPrefix(entry.Name(), Pruned) {
			continue
		}
		run := Run{Dir: filepath.Join(RunsDir(workspace), entry.Name()), Created: info.ModTime()}
		if facts, err := LoadFacts(run.Dir); err == nil && facts.Secret != "" {
			run.Created = facts.Created
		} else if files, _ := os.ReadDir(run.Dir); len(files) > 0 {
			// Deleting a file makes its folder look new, and the files that are left still have their own times.
			if info, err := files[0].Info(); err == nil {
				run.Created = info.ModTime()
			}
		}
		runs = append(runs, run)
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return b.Created.Compare(a.Created) })
	return runs, nil
}

// Pruned begins the name of a run while it is being deleted, so that half a run is never listed.
const Pruned = ".pruned-"

// WorkspaceAround follows from where a run is, so that a project can move. The path may be
// a link to the run. It is empty for a task run that is in no
// WORKSPACE/.autocode/runs, and for a session whose worktree is gone.
func WorkspaceAround(dir string) string {
	resolved, _ := fsutil.Resolve(dir)
	if IsSession(resolved) {
		return sessionWorkspace(resolved)
	}
	for _, path := range []string{resolved, dir} {
		if workspace, ok := WorkspaceOf(path); ok {
			return workspace
		}
	}
	return ""
}

// NeverBegan reports whether dir is a run whose creation has not reached its first event.
func NeverBegan(dir string) bool {
	if journal.IsRun(dir) {
		opened, err := journal.Open(dir)
		if err != nil {
			return false
		}
		defer opened.Close()
		return len(opened.Events()) == 0
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		early := func(file string) bool { return entry.Name() == file || fsutil.IsDraftOf(entry.Name(), file) }
		// A session starts as an empty folder for its logs, and the name of its worktree.
		inside, unread := os.ReadDir(filepath.Join(dir, entry.Name()))
		if empty := unread == nil && len(inside) == 0; !empty && !slices.ContainsFunc([]string{factsFile, ignoreFile, WorktreeFile}, early) {
			return false
		}
	}
	return err == nil
}

// RemoveRun deletes a run's folder. It is renamed first, so that half a run is never listed.
func RemoveRun(dir string) error {
	aside := filepath.Join(filepath.Dir(dir), Pruned+filepath.Base(dir))
	if err := errors.Join(os.RemoveAll(aside), os.Rename(dir, aside), os.RemoveAll(aside)); err != nil {
		return fmt.Errorf("delete %s: %w", filepath.Base(dir), err)
	}
	return nil
}
