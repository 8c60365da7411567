package source

import "github.com/autocode/autocode/engine/internal/tree/ignore"

// Globs is a list of patterns that read as the lines of a .gitignore at the top
// of the workspace. The zero value matches nothing.
type Globs struct{ list ignore.List }

// NewGlobs compiles patterns. One that could never match is an error.
func NewGlobs(patterns []string) (Globs, error) {
	list, err := ignore.Compile(patterns)
	return Globs{list}, err
}

// Match reports whether the globs match a file, or a directory above it.
func (g Globs) Match(path string) bool { return g.matchAbove(path) || g.matchOne(path, false) }

func (g Globs) matchAbove(path string) bool {
	for i := range len(path) {
		if path[i] == '/' && g.matchOne(path[:i], true) {
			return true
		}
	}
	return false
}

func (g Globs) matchOne(path string, isDir bool) bool {
	matched, _ := g.list.Match(path, isDir)
	return matched
}
