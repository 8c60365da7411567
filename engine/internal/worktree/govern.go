package worktree

import (
	"errors"
	"io/fs"

	"github.com/autocode/autocode/engine/internal/ignore"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

const (
	gitignoreName = ".gitignore"
	// maxPatternBytes bounds the memory that a stranger's .gitignore files can claim.
	maxPatternBytes = 4 << 20
	ignoreLimit     = "4 MiB for all .gitignore files together"
)

// control is a file whose content decides what else is selected.
type control struct {
	ref  events.Ref
	text string
}

func governs(name string) bool {
	return name == gitignoreName || name == manifestName || name == ".git"
}

// govern brings a directory's selection up to date, and drops the traits that were judged under another.
func (s *scan) govern(d *directory, fd descriptor, above *scope, inherited traits) error {
	if !d.governed && !d.pinsGovern && d.selection == (selection{scope: above, inherited: inherited}) {
		return nil
	}
	manifest := control{ref: d.manifest}
	err := s.readControl(d, fd, &manifest, manifestName, maxManifest)
	// An unreadable file is an error only if it is selected, and then reading it says so.
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if manifest.ref != d.manifest {
		d.manifest, d.recording = manifest.ref, isManifest(manifest.text)
		d.forget()
	}
	if d.recording && d.depth > 0 {
		inherited |= recorded
	}
	inForce := above
	if inherited&(excluded|ignored|recorded) == 0 {
		if inForce, err = s.scopeOf(d, fd, above); err != nil {
			return err
		}
	}
	if inForce != d.scope || inherited != d.inherited {
		d.scope, d.inherited = inForce, inherited
		d.forget()
	}
	return nil
}

func (d *directory) forget() {
	for i := range d.items {
		d.items[i].traits = 0
	}
}

// scopeOf returns the patterns that are in force in a directory. While they stay the same, so does the pointer.
func (s *scan) scopeOf(d *directory, fd descriptor, above *scope) (*scope, error) {
	if err := s.readControl(d, fd, &d.gitignore, gitignoreName, maxPatternBytes+1); err != nil {
		return nil, err
	}
	if size := d.gitignore.ref.Size; size > 0 && s.patternBytes.Add(size) > maxPatternBytes {
		return nil, source.PastLimit(source.Join(d.path, gitignoreName), ignoreLimit)
	}
	repository, err := s.repositoryOf(d)
	if err != nil {
		return nil, err
	}
	own := d.ownScope(above, d.gitignore, repository)
	// A file that the wanted source lacks is about to be removed, unless it is ignored itself, as in a tool's cache.
	if s.comparing && d.gitignore.text != "" && !isRegular(source.Find(d.pins, gitignoreName).Kind) {
		if path := source.Join(d.path, gitignoreName); !matches(s.exclude, path, false) && !own.ignores(path, false) {
			return d.ownScope(above, control{}, repository), nil
		}
	}
	return own, nil
}

func (d *directory) ownScope(above *scope, gitignore control, repository *repository) *scope {
	if gitignore.text == "" && repository == nil {
		return above
	}
	if old := d.scope; old != nil && old.skip == skipOf(d.path) && old.above == above && old.file == gitignore.ref && old.repository == repository {
		return old
	}
	own := &scope{above: above, skip: skipOf(d.path), file: gitignore.ref, repository: repository}
	if repository != nil {
		own.folded = repository.ignoreCase
	} else if above != nil {
		own.folded = above.folded
	}
	own.patterns = ignore.Parse(foldCase(gitignore.text, own.folded))
	return own
}

// readControl updates c from the start of a regular file. A comparison takes
// the wanted version, since that is what will be in force after Apply.
func (s *scan) readControl(d *directory, fd descriptor, c *control, name string, limit int64) (err error) {
	var data []byte
	if pin := source.Find(d.pins, name); s.comparing && pin.Kind != 0 {
		if pin.Ref == c.ref && isRegular(pin.Kind) {
			return nil
		}
		if isRegular(pin.Kind) && pin.Ref.Size < limit {
			data, err = s.store.Read(pin.Ref)
		}
	} else if d.item(name) != nil {
		data, err = fd.head(name, limit)
	}
	if err != nil {
		return failure("read", source.Join(d.path, name), err)
	}
	if len(data) == 0 {
		*c = control{}
	} else if string(data) != c.text {
		*c = control{ref: events.RefTo(data), text: string(data)}
	}
	return nil
}
