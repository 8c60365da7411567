package replica

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// CheckCopies returns the copies with absolute files and clean paths. Each file must be
// readable, and no path may lead out of the workspace or be source in one of the trees.
func CheckCopies(copies []rundir.Copy, store source.Payloads, trees []events.Digest) (checked []rundir.Copy, err error) {
	for _, each := range copies {
		each.Path = path.Clean(filepath.ToSlash(each.Path))
		if each.File, err = filepath.Abs(each.File); err != nil {
			return nil, err
		}
		if info, err := os.Stat(each.File); err != nil {
			return nil, fmt.Errorf("--copy-in: %w", err)
		} else if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("--copy-in: %s is not a regular file", each.File)
		}
		folded := "/" + strings.ToLower(each.Path) + "/"
		if !filepath.IsLocal(each.Path) || each.Path == "." || strings.Contains(folded, "/.git/") || strings.HasPrefix(folded, "/"+rundir.Home+"/") {
			return nil, fmt.Errorf("--copy-in: %q is not the path of a file inside the workspace", each.Path)
		}
		for _, tree := range trees {
			if entry, err := source.Lookup(store, tree, each.Path); err != nil {
				return nil, err
			} else if entry.Kind != 0 {
				return nil, fmt.Errorf("--copy-in: %s is part of the recorded source, which a replay never replaces", each.Path)
			}
		}
		checked = append(checked, each)
	}
	return checked, nil
}

// CopyIn writes the files from outside, never through a link.
func (r *Replica) CopyIn(copies []rundir.Copy) error {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, each := range copies {
		for at := each.Path; at != "."; at = path.Dir(at) {
			if info, err := root.Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return refusal.New(refusal.Destination, "The file for %s cannot be copied in, because %s is a symbolic link.", each.Path, at)
			}
		}
		if err := copyFile(root, each); err != nil {
			return fmt.Errorf("copy in %s: %w", each.Path, err)
		}
	}
	return nil
}

func copyFile(root *os.Root, each rundir.Copy) error {
	from, err := os.Open(each.File)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(each.Path), 0o777); err != nil {
		return err
	}
	to, err := root.OpenFile(each.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|info.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
