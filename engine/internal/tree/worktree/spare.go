package worktree

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// untouchable reports whether a path is, or lies in, one that the last examination skipped or found to be an output.
func (w *Worktree) untouchable(path string) bool {
	if slices.Contains(w.outputs, path) {
		return true
	}
	skipped := func(path string) bool {
		_, found := slices.BinarySearchFunc(w.skipped, path, func(s Skipped, path string) int { return strings.Compare(s.Path, path) })
		return found
	}
	for ; path != "" && len(w.skipped) > 0; path, _ = source.Split(path) {
		if skipped(path) || skipped(path+"/") {
			return true
		}
	}
	return false
}

// spare returns the changes without the removals of what could not be captured,
// and refuses a write that would destroy any of it. It also asks the disk, since
// the changes may come from Diff with no examination before.
func (w *Worktree) spare(changes []source.Change) ([]source.Change, error) {
	if !w.selection.Lenient && len(w.neverFiles) == 0 {
		return changes, nil
	}
	var safe []source.Change
	checked := map[string]bool{"": true}
	for _, change := range changes {
		var victim string
		if w.uncapturable(change.Path) {
			victim = change.Path
		}
		for dir, _ := source.Split(change.Path); victim == "" && !checked[dir]; dir, _ = source.Split(dir) {
			if w.uncapturable(dir) {
				victim = dir
				clear(checked)
			}
			checked[""], checked[dir] = true, victim == ""
		}
		if victim == "" && change.New.Kind != 0 && change.New.Kind != events.Directory {
			victim = w.uncapturableBelow(change.Path)
		}
		if victim == "" {
			safe = append(safe, change)
		} else if change.New.Kind != 0 {
			return nil, source.Refuse(refusal.Destination, victim, "The path %.300q was not captured, so writing %.300q would lose it.", change.Path).
				WithHint("Move it out of the way, and run the command again.")
		}
	}
	return safe, nil
}

// uncapturable reports whether there is something at a path of which a capture would keep no copy.
func (w *Worktree) uncapturable(path string) bool {
	info, err := w.root.Lstat(path)
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	if w.untouchable(path) || slices.ContainsFunc(w.selection.NeverFiles, func(ours os.FileInfo) bool { return os.SameFile(ours, info) }) {
		return true
	}
	if !w.selection.Lenient || !info.IsDir() && !info.Mode().IsRegular() {
		return false
	}
	file, err := w.root.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return true
	}
	defer file.Close()
	return !info.IsDir() && info.Size() > w.maxFile
}

// uncapturableBelow returns the first such path in a directory. It returns "" if there is none, or no directory.
func (w *Worktree) uncapturableBelow(dir string) (found string) {
	if info, err := w.root.Lstat(dir); err != nil || !info.IsDir() {
		return ""
	}
	opened, err := w.root.Open(dir)
	if err != nil {
		return dir
	}
	defer opened.Close()
	names, err := opened.Readdirnames(0)
	if err != nil {
		return dir
	}
	for _, name := range names {
		if found = source.Join(dir, name); w.uncapturable(found) {
			return found
		}
		if found = w.uncapturableBelow(found); found != "" {
			return found
		}
	}
	return ""
}
