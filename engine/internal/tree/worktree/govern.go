package worktree

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

const (
	gitignoreName = ".gitignore"
	// maxPatternBytes bounds the memory that a stranger's .gitignore files can claim.
	maxPatternBytes = 4 << 20
	ignoreLimit     = "4 MiB for all .gitignore files together"
)

// basis is all that the traits of a directory's items depend on, beside their paths and kinds.
type basis struct {
	// patterns and index are the keys of the scope in force.
	patterns, index events.Digest
	inherited       traits
	recording       bool
}

// control is a file whose content decides what else is selected.
type control struct {
	ref  events.Ref
	text string
}

func governs(name string) bool {
	return name == gitignoreName || name == manifestName || name == ".git" || slices.Contains(installedMarkers, name)
}

// govern brings a directory's basis up to date, and drops the traits that were judged on another.
func (v *visit) govern(above *scope, inherited traits) error {
	next := basis{inherited: inherited}
	v.scope = above
	if v.governed || v.comparing && slices.ContainsFunc(v.pins, func(e events.TreeEntry) bool { return governs(e.Name) }) {
		// An unreadable manifest is an error only if it is selected, and then reading it says so.
		if err := v.readControl(&v.manifest, manifestName, maxManifest); err != nil && !errors.Is(err, fs.ErrPermission) && !v.selection.Lenient {
			return err
		}
		if next.recording = isManifest(v.manifest.text); next.recording && v.depth > 0 {
			next.inherited |= recorded
		}
		if v.isInstalled() {
			next.inherited |= ignored
		}
		if next.inherited&(excluded|ignored|recorded) == 0 {
			var err error
			if v.scope, err = v.scopeFrom(above); err != nil {
				return err
			}
		}
	}
	if next.patterns, next.index = v.scope.key, v.scope.indexKey; next == v.basis {
		return nil
	}
	// Git's index changes with every commit, and bears only on the few items about which it was asked.
	v.index = next.index
	for i := range v.items {
		if it := &v.items[i]; next != v.basis || it.traits&askedGit != 0 {
			it.traits = 0
		}
	}
	v.basis, v.dirty = next, true
	return nil
}

// isInstalled reports whether a file marks the directory as an installed environment that is to be left out.
func (v *visit) isInstalled() bool {
	return v.selection.SkipInstalled && v.depth > 0 && v.item(".git") == nil &&
		slices.ContainsFunc(installedMarkers, func(name string) bool { return v.item(name) != nil })
}

// scopeFrom returns the scope that is in force in the directory.
func (v *visit) scopeFrom(above *scope) (*scope, error) {
	if err := v.readGitignore(); err != nil {
		return nil, err
	}
	repository, err := v.repository()
	if err != nil {
		return nil, err
	}
	own := v.ownScope(above, v.gitignore, repository)
	// A file that the wanted source lacks is about to be removed, unless it is ignored itself, as in a tool's cache.
	if v.comparing && v.gitignore.text != "" && !isRegular(source.Find(v.pins, gitignoreName).Kind) {
		if path := source.Join(v.path, gitignoreName); !matches(v.exclude, path, false) && !own.ignores(path, false) {
			return v.ownScope(above, control{}, repository), nil
		}
	}
	return own, nil
}

// readGitignore updates the directory's patterns. A lenient scan skips a file that it cannot use, and goes on without it as Git does.
func (v *visit) readGitignore() error {
	err := v.readControl(&v.gitignore, gitignoreName, maxPatternBytes+1)
	if size := v.gitignore.ref.Size; size > 0 && v.patternBytes.Add(size) > maxPatternBytes {
		v.patternBytes.Add(-size)
		v.gitignore, err = control{}, source.PastLimit(source.Join(v.path, gitignoreName), ignoreLimit)
	}
	// Without the wanted source's patterns, a comparison would offer ignored files for removal.
	if v.comparing && source.Find(v.pins, gitignoreName).Kind != 0 {
		return err
	}
	return v.survive(place{v.directory, v.item(gitignoreName)}, err)
}

// ownScope keeps the scope of the last scan if it is still right, so that its patterns are parsed once.
func (d *directory) ownScope(above *scope, gitignore control, repository *repository) *scope {
	if gitignore.text == "" && repository == nil {
		return above
	}
	if old := d.own; old == nil || old.above != above || old.file != gitignore.ref || old.repository != repository {
		d.own = newScope(above, d.path, gitignore, repository)
	}
	return d.own
}

// readControl sets c to the start of a regular file, or to zero. A comparison
// takes the wanted version, since that is what will be in force after Apply.
func (v *visit) readControl(c *control, name string, limit int64) (err error) {
	pin := source.Find(v.pins, name)
	wanted := v.comparing && pin.Kind != 0
	if wanted && isRegular(pin.Kind) && pin.Ref == c.ref {
		return nil
	}
	var data []byte
	if v.item(name) != nil {
		data, err = v.fd.head(name, limit)
	}
	// The disk is asked first because it is cheaper than the store, and nearly always has the wanted version.
	if wanted && (!isRegular(pin.Kind) || pin.Ref.Size >= limit) {
		data, err = nil, nil
	} else if wanted && (err != nil || events.RefTo(data) != pin.Ref) {
		data, err = v.store.Read(pin.Ref)
	}
	if err != nil {
		*c = control{}
		return failure("read", source.Join(v.path, name), err)
	}
	if len(data) == 0 {
		*c = control{}
	} else if string(data) != c.text {
		*c = control{ref: events.RefTo(data), text: string(data)}
	}
	return nil
}
