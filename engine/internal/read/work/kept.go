package work

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/blame"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
)

// maxText is the size of the largest file whose lines count, as it is for a patch.
const maxText = 4 << 20

// keptLines counts the lines that blame gives each turn, in the worktree that has most of them. It is nil if no worktree is left to look in.
func keptLines(ctx context.Context, turns, all []catalog.Turn, here string) (kept map[history.Position]int, err error) {
	paths := map[string]map[string]bool{here: {}}
	for _, turn := range turns {
		for _, worktree := range []string{here, turn.Worktree} {
			if paths[worktree] == nil {
				paths[worktree] = map[string]bool{}
			}
			for _, path := range turn.Paths {
				paths[worktree][path] = true
			}
		}
	}
	all = slices.Clone(all)
	for worktree, changed := range paths {
		if worktree == "" || !fsutil.Exists(worktree) {
			continue
		} else if kept == nil {
			kept = map[history.Position]int{}
		}
		for n := range all {
			all[n].Here = all[n].Worktree == worktree
		}
		counts, err := blameAll(ctx, all, worktree, withNewNames(ctx, worktree, changed))
		if err != nil {
			return nil, err
		}
		for position, count := range counts {
			kept[position] = max(kept[position], count)
		}
	}
	return kept, nil
}

func blameAll(ctx context.Context, all []catalog.Turn, worktree string, paths []string) (map[history.Position]int, error) {
	counts, files := map[history.Position]int{}, blame.NewReader(ctx, all, worktree)
	defer files.Close()
	for _, path := range paths {
		name := filepath.Join(worktree, path)
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
			continue
		}
		content, err := fsutil.ReadRegular(name, maxText)
		if err != nil {
			return nil, err
		} else if bytes.IndexByte(content, 0) >= 0 {
			continue
		}
		lines, err := files.File(path, content)
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			if line.Turn != nil {
				counts[line.Turn.Position()]++
			}
		}
	}
	return counts, nil
}

// withNewNames lists the changed paths. If some are gone, it adds the files to which a person may have renamed them:
// those that Git shows as new, or as renamed in the latest commits.
func withNewNames(ctx context.Context, worktree string, changed map[string]bool) []string {
	const mostAdded = 200
	paths := slices.Sorted(maps.Keys(changed))
	if !slices.ContainsFunc(paths, func(path string) bool { return !fsutil.Exists(filepath.Join(worktree, path)) }) {
		return paths
	}
	for _, question := range []string{
		"ls-files -z --others --exclude-standard",
		"diff --cached -z --name-only --relative --no-renames --diff-filter=A",
		"log -z --format= --name-only --relative --no-renames --diff-filter=A --max-count=100",
	} {
		listed, _ := git.Command(ctx, worktree, strings.Fields(question)...).Output() // Where there is no repository or commit, there is no name.
		for path := range strings.SplitSeq(string(listed), "\x00") {
			if path != "" && len(paths) < len(changed)+mostAdded && !changed[path] && !slices.Contains(paths[len(changed):], path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
