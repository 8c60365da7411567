package worktree

import (
	"slices"

	"github.com/autocode/autocode/engine/internal/ignore"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// traits is what the patterns and Git say of a path, whatever source is pinned.
type traits uint16

const (
	judged traits = 1 << iota
	// forbidden is a reserved name.
	forbidden
	excluded
	included
	// ignored is so by an ignore file or by default.
	ignored
	// recorded is in an AutoCode recording, where being tracked does not count.
	recorded
	// tracked is a file that Git tracks, or a directory that holds one.
	tracked
	// sought is a directory below which an include glob may match.
	sought
	credential
	// suspect is a file whose content says whether it is a credential.
	suspect

	heritable = excluded | included | ignored | recorded
)

// hide reports whether a path needs a reason to be selected.
func (t traits) hide() bool {
	return t&excluded != 0 || t&included == 0 && t&(ignored|recorded) != 0
}

// selection is all that the traits of a directory's items depend on.
type selection struct {
	scope     *scope
	inherited traits
	recording bool

	gitignore control
	manifest  events.Ref
	git       *checkout
}

// scope is a directory that has ignore patterns or a repository. It never changes.
type scope struct {
	above *scope
	// skip is the length of the directory's path and its slash.
	skip       int
	file       events.Ref
	patterns   ignore.List
	repository *repository
	// folded says that patterns is in lower case, for a repository with core.ignoreCase.
	folded bool
}

func (s *scope) ignores(path string, isDir bool) bool {
	for ; s != nil; s = s.above {
		relative := foldCase(path[s.skip:], s.folded)
		matched, decided := s.patterns.Match(relative, isDir)
		if !decided && s.repository != nil {
			matched, decided = s.repository.excludes.Match(relative, isDir)
		}
		if decided {
			return matched
		}
	}
	return false
}

// tracks reports whether any repository around a path answers yes about it.
func (s *scope) tracks(path string, ask func(*repository, string) bool) bool {
	for ; s != nil; s = s.above {
		if s.repository != nil && ask(s.repository, path[s.skip:]) {
			return true
		}
	}
	return false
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

// judge works out an item's traits, once for as long as its directory's selection stands.
func (s *scan) judge(d *directory, it *item) traits {
	if it.traits != 0 {
		return it.traits
	}
	path, isDir := source.Join(d.path, it.name), it.seen.kind() == events.Directory
	t := judged | d.inherited
	mark := func(trait traits, has bool) {
		if has {
			t |= trait
		}
	}
	mark(forbidden, source.Reserved(d.path, it.name))
	mark(excluded, matches(s.exclude, path, isDir) || slices.Contains(s.never, path))
	mark(included, matches(s.include, path, isDir))
	mark(ignored, t&ignored != 0 || ignoredByDefault(path, isDir) || d.scope.ignores(path, isDir))
	if isDir {
		if t&ignored != 0 && d.scope.tracks(path, (*repository).hasSubmodule) {
			t &^= ignored
		}
		mark(tracked, t&(ignored|recorded) == ignored && d.scope.tracks(path, (*repository).hasBelow))
		mark(sought, s.include.Reaches(path))
	} else {
		mark(recorded, d.recording && isRecordingFile(it.name))
		mark(credential|ignored, isCredential(path))
		mark(suspect, isRegular(it.seen.kind()) && mayHoldKey(it.name))
		mark(tracked, t&recorded == 0 && t&(ignored|suspect) != 0 && d.scope.tracks(path, (*repository).hasFile))
	}
	it.traits = t
	return t
}

// enters reports whether something in a directory may be selected.
func (s *scan) enters(d *directory, it *item, pin events.TreeEntry) bool {
	t, pinned := s.judge(d, it), pin.Kind == events.Directory
	switch {
	case t&forbidden != 0:
		return false
	case t&excluded != 0:
		return pinned && s.comparing
	}
	return pinned || !t.hide() || t&tracked != 0 || t&sought != 0 && d.depth < events.MaxTreeDepth
}

// selects reports whether an item that is no directory is source.
func (s *scan) selects(d *directory, fd descriptor, it *item, pin events.TreeEntry) (bool, error) {
	if it.seen.kind() == 0 {
		return false, nil
	}
	pinned := pin.Kind != 0 && pin.Kind != events.Directory
	if pinned && s.comparing {
		return !source.Reserved(d.path, it.name), nil
	}
	t := s.judge(d, it)
	switch {
	case t&(forbidden|excluded) != 0:
		return false, nil
	case t&(included|tracked) != 0:
		return true, nil
	case pinned:
		return !d.recording || !isRecordingFile(it.name), nil
	case t.hide() || t&suspect == 0:
		return !t.hide(), nil
	}
	head, err := fd.head(it.name, keyWindow)
	if err != nil {
		return false, failure("read", source.Join(d.path, it.name), err)
	}
	if holdsPrivateKey(head) {
		it.traits |= credential
		return false, nil
	}
	return true, nil
}

// skipOf is the length of what a directory's path adds to the paths in it.
func skipOf(dir string) int { return len(dir) + min(len(dir), 1) }

// matches judges one path, without regard to the directories above it.
func matches(patterns ignore.List, path string, isDir bool) bool {
	matched, _ := patterns.Match(path, isDir)
	return matched
}
