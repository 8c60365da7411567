package worktree

import (
	"os"
	"slices"

	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Selection adjusts which paths of a workspace are source.
type Selection struct {
	// Include and Exclude are globs as in .gitignore. Exclude wins, also over tracked files.
	Include, Exclude []string
	// Never holds exact paths that are never captured.
	Never []string
	// NeverFiles are never source under any name, even if they are tracked or
	// were captured before. They are meant for this process's own output.
	NeverFiles []os.FileInfo
	// IgnoreGit keeps Git out of the selection: its index, info/exclude and the user's own excludes.
	IgnoreGit bool
	// SkipInstalled ignores node_modules, and a directory that holds pyvenv.cfg or CACHEDIR.TAG.
	// As with any ignored directory, what Git tracks or Include names in it is still source.
	SkipInstalled bool
	// SkipClutter ignores .DS_Store and .claude/worktrees in the same way.
	SkipClutter bool
	// SkipTokens takes a file such as .yarnrc.yml for a credential if it holds a token.
	SkipTokens bool
	// MaxFile is the size of the largest file, in bytes. Zero stands for the format's limit.
	MaxFile int64
	// Lenient leaves out what is unreadable, past a limit or always changing, where
	// that would be an error. [Worktree.Skipped] names it. Such a path is never a
	// difference, so a lenient Compare alone does not prove that the disk holds a source.
	Lenient bool
}

// traits is what the patterns and Git say of a path, whatever source is pinned.
// The stat cache keeps them, so a change of their meaning needs a new cacheVersion.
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
	// askedGit says that the other traits depend on Git's index.
	askedGit
	// keptOut is on the run's list of what was ignored once. Only a verdict has it.
	keptOut

	heritable = excluded | included | ignored | recorded
)

// hide reports whether a path needs a reason to be selected.
func (t traits) hide() bool {
	return t&excluded != 0 || t&included == 0 && t&(ignored|recorded) != 0
}

// judge sets an item's verdict. It matches patterns once for as long as the directory's basis stands.
func (v *visit) judge(it *item) (err error) {
	if it.traits == 0 {
		if it.traits, err = v.traitsOf(it, v.inherited); err != nil {
			return err
		}
		v.dirty = true
	}
	it.verdict = it.traits
	if !v.keptOut.has(v.name(it), it.seen.isDir()) {
		return nil
	}
	if it.traits&ignored == 0 {
		it.verdict, err = v.traitsOf(it, v.inherited|ignored)
	}
	it.verdict |= keptOut
	return err
}

func (v *visit) traitsOf(it *item, inherited traits) (t traits, err error) {
	name, path, isDir := v.name(it), v.pathOf(it), it.seen.isDir()
	t = judged | inherited
	mark := func(trait traits, has bool) {
		if has {
			t |= trait
		}
	}
	tracks := func(ask func(trackedPaths, string) bool) (yes bool) {
		if t |= askedGit; err == nil {
			yes, err = v.scope.tracks(path, ask)
		}
		return yes
	}
	mark(forbidden, source.Reserved(v.path, name))
	mark(excluded, matches(v.exclude, path, isDir) || slices.Contains(v.never, path))
	mark(included, matches(v.include, path, isDir))
	mark(ignored, t&ignored != 0 || v.selection.ignoresByDefault(path, isDir) || v.scope.ignores(path, isDir))
	if isDir {
		if t&ignored != 0 && tracks(trackedPaths.hasSubmodule) {
			t &^= ignored
		}
		mark(tracked, t&(ignored|recorded) == ignored && tracks(trackedPaths.hasBelow))
		mark(sought, v.include.Reaches(path))
	} else {
		mark(recorded, v.recording && isRecordingFile(name))
		mark(credential|ignored, isCredential(path))
		mark(suspect, isRegular(it.seen.kind()) && (mayHoldKey(name) || v.selection.mayHoldToken(path)))
		mark(tracked, t&recorded == 0 && t&(ignored|suspect) != 0 && tracks(trackedPaths.hasFile))
	}
	if err != nil {
		return 0, err
	}
	return t, nil
}

// enters reports whether something in a directory may be selected.
func (v *visit) enters(it *item, pin events.TreeEntry) bool {
	t, pinned := it.verdict, pin.Kind == events.Directory
	switch {
	case t&forbidden != 0:
		return false
	case t&excluded != 0:
		return pinned && v.comparing
	}
	return pinned || !t.hide() || t&tracked != 0 || t&sought != 0 && v.depth < events.MaxTreeDepth
}

// selects reports whether a file or link is source.
func (v *visit) selects(it *item, pin events.TreeEntry) (bool, error) {
	t, pinned := it.verdict, pin.Kind != 0 && pin.Kind != events.Directory
	switch {
	case pinned && v.comparing:
		return t&forbidden == 0, nil
	case t&(forbidden|excluded) != 0:
		return false, nil
	case t&(included|tracked) != 0:
		return true, nil
	case pinned:
		return !v.recording || !isRecordingFile(v.name(it)), nil
	case t.hide() || t&suspect == 0:
		return !t.hide(), nil
	}
	head, err := v.fd.head(v.name(it), keyWindow)
	if err != nil {
		return false, failure("read", v.pathOf(it), err)
	}
	if path := v.pathOf(it); holdsPrivateKey(head) || v.selection.mayHoldToken(path) && secret.Holds(secret.File{Name: path, Content: head}) {
		it.verdict |= credential
		return false, nil
	}
	return true, nil
}
