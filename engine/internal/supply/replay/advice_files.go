package replay

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/autocode/autocode/engine/internal/run/rundir"
)

// maxCopies keeps a suggested command short enough to read before it is run.
const maxCopies = 20

// mentions reports whether text holds the last name of a path as a word of its own.
func mentions(text, name string) bool {
	name = path.Base(name)
	inWord := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' || c == '-' }
	for parts := strings.Split(text, name); len(parts) > 1; parts = parts[1:] {
		if strings.TrimRightFunc(parts[0], inWord) == parts[0] && strings.TrimLeftFunc(parts[1], inWord) == parts[1] {
			return true
		}
	}
	return false
}

// copies returns the left-out files that the original workspace, at home, still has. Of a large
// folder it takes those that the clues mention. The names are a recording's, so none may lead outside.
func (s *Supplier) copies(home string, names []string, clues string) (copies []rundir.Copy) {
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, name := range names {
		if base := path.Base(name); base == "__pycache__" || base == "node_modules" {
			continue
		}
		files := filesBelow(root.FS(), strings.TrimSuffix(name, "/"))
		if len(files) > maxCopies {
			files = slices.DeleteFunc(files, func(file string) bool { return !strings.Contains(clues, file) })
		}
		for _, file := range files {
			copied := []rundir.Copy{{File: filepath.Join(home, file), Path: file}}
			// A copy may not stand where any recorded tree has a file.
			if _, err := checkCopies(copied, s.run.Pack(), s.followed.Events); err == nil && !strings.Contains(file, "=") && len(copies) < maxCopies &&
				!slices.Contains(s.run.Facts.CopyIn, copied[0]) {
				copies = append(copies, copied...)
			}
		}
	}
	return copies
}

// filesBelow lists the first regular files at or below a path.
func filesBelow(disk fs.FS, top string) (files []string) {
	const enough = 10_000
	_ = fs.WalkDir(disk, top, func(name string, entry fs.DirEntry, unreadable error) error { // It only adds to advice.
		if unreadable == nil && entry.Type().IsRegular() {
			if files = append(files, name); len(files) == enough {
				return fs.SkipAll
			}
		}
		return nil
	})
	return files
}
