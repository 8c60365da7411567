package safety

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/engine/internal/tree/source"
)

// The budget of a worktree.
const (
	// maxFiles bounds the ignored paths that are watched one by one.
	maxFiles = 200
	// maxCopy is the size of the largest file that is copied, and maxCurrent that of all present files together.
	maxCopy    = 16 << 20
	maxCurrent = 64 << 20
	// maxKept and maxVersions bound all copies, those of earlier versions included.
	maxKept     = 256 << 20
	maxVersions = 2000
	// smallFile is the size up to which a file is copied at each change.
	smallFile = 64 << 10
	// maxSearched bounds the names that are looked at for the setting `keep`.
	maxSearched = 5000
)

// These are made again by a build or a test, so they get no copy.
const (
	builtEndings = ` .o .a .so .obj .lib .dll .dylib .exe .d .lo .la .gch .gcda .gcno .pyc .pyo .class .jar .rlib .beam .hi .elc .test .out .prof ` +
		`.map .tsbuildinfo .log .tmp .swp .pid .cache .coverage .eslintcache .DS_Store -journal -shm `
	builtFolders = ` __pycache__ node_modules dist build target out obj coverage .next .venv venv .tox .gradle .cache .pytest_cache .mypy_cache .ruff_cache worktrees `
)

// LogSuffix ends the name of an SQLite database's write-ahead log. That holds the latest rows, and would damage any other version of the database.
const LogSuffix = "-wal"

// ending is a file name's extension, or the suffix of one of a database's side files.
func ending(name string) string {
	extension := path.Ext(name)
	return extension[max(0, strings.LastIndexByte(extension, '-')):]
}

func isBuilt(name string) bool {
	if folder, isFolder := strings.CutSuffix(name, "/"); isFolder {
		return strings.Contains(builtFolders, " "+path.Base(folder)+" ")
	}
	return ending(name) != "" && strings.Contains(builtEndings, " "+ending(name)+" ")
}

// A candidate is an ignored path that is watched by itself.
type candidate struct {
	source.Omitted
	// wanted says that it is a credential or that `keep` names it.
	wanted bool
}

// choose returns the paths to watch, the most precious first, and counts the other files by their ending. A kind of
// file of which there are many is taken for output, so it comes after all rarer kinds and cannot use up the budget.
func choose(root string, omitted []source.Omitted, keep ignore.List) (chosen []candidate, others map[string]int) {
	others = map[string]int{}
	kinds, searched := map[string]int{}, 0
	for _, each := range omitted {
		name, isFolder := strings.CutSuffix(each.Path, "/")
		wanted, _ := keep.Match(name, isFolder)
		if isFolder && !each.Excluded && (wanted || !isBuilt(each.Path) && keep.Reaches(name)) {
			chosen = append(chosen, keptIn(root, name, keep, wanted, &searched)...)
		}
		if wanted = wanted || each.Credential; isFolder || wanted || !isBuilt(name) {
			chosen = append(chosen, candidate{each, wanted})
			kinds[ending(each.Path)]++
		} else {
			others[ending(name)]++
		}
	}
	rank := func(c candidate) int {
		if c.Credential {
			return -2
		} else if c.wanted {
			return -1
		}
		return kinds[ending(c.Path)]
	}
	slices.SortStableFunc(chosen, func(a, b candidate) int { return rank(a) - rank(b) })
	for _, each := range chosen[min(len(chosen), maxFiles):] {
		others[ending(each.Path)]++
	}
	return chosen[:min(len(chosen), maxFiles)], others
}

// keptIn finds the files in an ignored folder that `keep` names. All says that it names the folder itself.
func keptIn(root, dir string, keep ignore.List, all bool, searched *int) (found []candidate) {
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // What cannot be listed cannot be copied.
	for _, entry := range entries {
		if *searched++; *searched > maxSearched {
			break
		}
		name := source.Join(dir, entry.Name())
		wanted, _ := keep.Match(name, entry.IsDir())
		if wanted = wanted || all; entry.IsDir() && (wanted || keep.Reaches(name)) {
			found = append(found, keptIn(root, name, keep, wanted, searched)...)
		} else if wanted && entry.Type().IsRegular() {
			found = append(found, candidate{source.Omitted{Path: name}, true})
		}
	}
	return found
}
