package safety

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// permissionsFile remembers the unusual permissions of paths, also once they have gone.
const permissionsFile = "permissions"

type remembered struct {
	Path    fsutil.Path
	Mode    fs.FileMode
	Content events.Ref `json:",omitzero"`
}

// Permissions holds the last unusual mode of each path.
type Permissions map[string]remembered

// Permissions returns all that are remembered.
func (k Keeper) Permissions() Permissions {
	var list []remembered
	sealed.Load(filepath.Join(k.Dir, permissionsFile), &list)
	all := Permissions{}
	for _, each := range list {
		all[string(each.Path)] = each
	}
	return all
}

// NotePermissions takes in the unusual permissions that were found as a tree was captured.
func (k Keeper) NotePermissions(store source.Payloads, tree events.Digest, unusual []source.Permissions) error {
	was, now := k.Permissions(), Permissions{}
	for _, each := range unusual {
		now[each.Path] = remembered{fsutil.Path(each.Path), each.Mode, each.Content}
	}
	for path, old := range was {
		if _, still := now[path]; still {
			continue
		}
		// It is forgotten only if the very same thing is there, and so was given a usual mode on purpose.
		if entry, err := source.Lookup(store, tree, path); err != nil || entry.Kind == 0 || entry.IsFile() && entry.Ref != old.Content {
			now[path] = old
		}
	}
	if maps.Equal(was, now) {
		return nil
	}
	return errors.Join(os.MkdirAll(k.Dir, 0o700), sealed.SaveDurably(filepath.Join(k.Dir, permissionsFile), slices.Collect(maps.Values(now))))
}

// Of returns the mode with which a path gets this content, if it is known. A file that is there
// keeps its own mode, unless it gets back the very content that had another.
func (p Permissions) Of(path string, entry events.TreeEntry, replaces bool) (mode fs.FileMode, known bool) {
	old, known := p[path]
	return old.Mode, known && old.Content.IsZero() == (entry.Kind == events.Directory) && (!replaces || old.Content == entry.Ref)
}
