package worktree

import (
	"encoding/binary"
	"strconv"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/events"
)

// scope is a directory that has ignore patterns or a repository. It never changes.
// The outermost scope has neither, and stands for the workspace's selection.
type scope struct {
	above *scope
	// key is a digest of every pattern in force, here and above, and indexKey one of what Git tracks.
	// Equal keys give equal traits, in any process.
	key, indexKey events.Digest
	// skip is the length of the directory's path and its slash.
	skip int
	file events.Ref
	// patterns are parsed on first use, which a scan with a warm cache rarely comes to.
	patterns   func() ignore.List
	repository *repository
	// folded says that patterns is in lower case, for a repository with core.ignoreCase.
	folded bool
}

// keyOf returns a digest of texts that no other list of texts has.
func keyOf(texts ...string) events.Digest {
	var data []byte
	for _, text := range texts {
		data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
	}
	return events.Sum(data)
}

func outermostScope(s Selection) *scope {
	return &scope{key: keyOf(
		localPatterns, credentialPatterns, keyPatterns, tokenPatterns, clutterPatterns, installedPatterns, agentsLocal, agentsCredential, agentsClutter,
		strings.Join(s.Include, "\x00"), strings.Join(s.Exclude, "\x00"), strings.Join(s.Never, "\x00"),
		strconv.FormatBool(s.SkipInstalled), strconv.FormatBool(s.SkipClutter), strconv.FormatBool(s.SkipTokens),
	)}
}

func newScope(above *scope, dir string, gitignore control, repository *repository) *scope {
	s := &scope{above: above, indexKey: above.indexKey, skip: len(dir) + min(len(dir), 1), file: gitignore.ref, repository: repository, folded: above.folded}
	var excludes string
	if repository != nil {
		s.folded, excludes = repository.ignoreCase, repository.excludesText
		s.indexKey = keyOf(string(above.indexKey[:]), dir, string(repository.index.digest[:]))
	}
	s.key = keyOf(string(above.key[:]), dir, string(gitignore.ref.SHA256[:]), excludes, strconv.FormatBool(s.folded))
	// The directory's own file outranks the repository's, so it comes last.
	s.patterns = sync.OnceValue(func() ignore.List {
		return append(ignore.Parse(foldCase(excludes, s.folded)), ignore.Parse(foldCase(gitignore.text, s.folded))...)
	})
	return s
}

func (s *scope) ignores(path string, isDir bool) bool {
	for ; s.above != nil; s = s.above {
		if matched, decided := s.patterns().Match(foldCase(path[s.skip:], s.folded), isDir); decided {
			return matched
		}
	}
	return false
}

// tracks reports whether any repository around a path answers yes about it.
func (s *scope) tracks(path string, ask func(trackedPaths, string) bool) (bool, error) {
	for ; s != nil; s = s.above {
		if s.repository == nil {
			continue
		}
		paths, err := s.repository.index.paths()
		if err != nil {
			return false, err
		}
		if ask(paths, foldCase(path[s.skip:], s.folded)) {
			return true, nil
		}
	}
	return false, nil
}

// foldCase lowers ASCII letters only, as Git does.
func foldCase(text string, fold bool) string {
	if !fold {
		return text
	}
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

// matches judges one path, without regard to the directories above it.
func matches(patterns ignore.List, path string, isDir bool) bool {
	matched, _ := patterns.Match(path, isDir)
	return matched
}
