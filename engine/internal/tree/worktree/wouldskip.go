package worktree

import (
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// WouldLeaveOut reports whether a file that a source lacks may still have been there when that was
// captured, because the source's own .gitignore files or the selection's patterns leave such a file out.
func (s *Selection) WouldLeaveOut(store source.Payloads, root events.Digest, path string) (bool, error) {
	excluded, err := source.NewGlobs(s.Exclude)
	if err != nil || excluded.Match(path) {
		return true, err
	}
	if included, err := source.NewGlobs(s.Include); err != nil || included.Match(path) {
		return false, err
	}
	scope, dir := &scope{}, ""
	for name := range strings.SplitSeq(path, "/") {
		entry, err := source.Lookup(store, root, source.Join(dir, gitignoreName))
		if err != nil {
			return false, err
		}
		if isRegular(entry.Kind) && entry.Ref.Size <= maxPatternBytes {
			text, err := store.Read(entry.Ref)
			if err != nil {
				return false, err
			}
			scope = scopeOfText(scope, dir, ignore.Parse(string(text)))
		}
		if dir = source.Join(dir, name); s.ignoresByDefault(dir, dir != path) || scope.ignores(dir, dir != path) {
			return true, nil
		}
	}
	return isCredential(path), nil
}

func scopeOfText(above *scope, dir string, patterns ignore.List) *scope {
	return &scope{above: above, skip: len(dir) + min(len(dir), 1), patterns: func() ignore.List { return patterns }}
}
