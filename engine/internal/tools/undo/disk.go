package undo

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A disk is the person's workspace. It replaces only what it has just seen to be in the store.
type disk struct {
	*os.Root
	// seen holds the status of each file whose content was read.
	seen map[string]fs.FileInfo
	// touched holds the folders in which names have been added or removed.
	touched     map[string]bool
	permissions safety.Permissions
	// current is the folder at currentPath. It stays open, since paths come in order.
	current     *os.Root
	currentPath string
	buffer      [32 << 10]byte
}

// folderOf returns the folder that holds a path and the name in it, or nil if there is no such folder. It follows no link.
func (d *disk) folderOf(name string) (folder *os.Root, base string, err error) {
	dir, base := source.Split(name)
	if dir != d.currentPath {
		d.leave()
		if dir != "" {
			if info, err := d.lstat(dir); info == nil || !info.IsDir() {
				return nil, base, err
			}
			if folder, err = d.OpenRoot(dir); err != nil {
				return nil, base, err
			}
			d.leave()
			d.current, d.currentPath = folder, dir
		}
	}
	return cmp.Or(d.current, d.Root), base, nil
}

// leave closes the current folder.
func (d *disk) leave() {
	if d.current != nil {
		_ = d.current.Close() // It was only read.
	}
	d.current, d.currentPath = nil, ""
}

// withPath gives an error from inside a folder the file's whole path.
func withPath(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = name
	}
	return err
}

// lstat returns nil where there is nothing. It follows no link, not even one above the path. A folder's path may end in a slash.
func (d *disk) lstat(name string) (fs.FileInfo, error) {
	folder, base, err := d.folderOf(name)
	if folder == nil {
		return nil, err
	}
	info, err := folder.Lstat(cmp.Or(base, "."))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, withPath(name, err)
}

// read returns the file or link at a path, and zero for anything else.
func (d *disk) read(name string) (version, error) {
	info, err := d.lstat(name)
	if info == nil || !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
		return version{}, err
	}
	if d.seen[name] = info; !info.Mode().IsRegular() {
		target, err := d.Readlink(name)
		return version{events.Symlink, events.RefTo([]byte(target))}, err
	}
	file, err := cmp.Or(d.current, d.Root).OpenFile(path.Base(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return version{}, withPath(name, err)
	}
	defer file.Close()
	found, hash := version{kind: events.File}, sha256.New()
	if info.Mode()&0o100 != 0 {
		found.kind = events.Executable
	}
	found.ref.Size, err = io.CopyBuffer(hash, io.LimitReader(file, info.Size()+1), d.buffer[:])
	hash.Sum(found.ref.SHA256[:0])
	return found, err
}

// obstacles names each path at which a change would destroy something that is not captured, or cannot be made.
func (d *disk) obstacles(changes []source.Change) clashes {
	defer d.leave()
	found, going, folders := clashes{}, make(map[string]bool, len(changes)), map[string]error{}
	for _, change := range changes {
		going[change.Path] = change.Old.IsFile()
	}
	for _, change := range changes {
		if !change.Old.IsFile() && !change.New.IsFile() {
			continue
		}
		dir := path.Dir(change.Path)
		if _, checked := folders[dir]; !checked {
			folders[dir] = d.checkFolder(dir, going)
		}
		if err := cmp.Or(d.checkFile(change, going), folders[dir]); err != nil {
			found[change.Path] = err.Error()
		}
	}
	return found
}

func (d *disk) checkFile(change source.Change, going map[string]bool) error {
	if !change.Old.IsFile() {
		return d.checkVacant(change.Path, going)
	}
	now, err := d.read(change.Path)
	if err == nil && now != versionOf(change.Old) {
		return errors.New("something else is writing it")
	}
	return err
}

// checkFolder requires that a folder can be written, or made.
func (d *disk) checkFolder(dir string, going map[string]bool) error {
	for ; ; dir = path.Dir(dir) {
		switch info, err := d.lstat(dir); {
		case err != nil:
			return err
		case info == nil || going[dir]:
		case !info.IsDir():
			return fmt.Errorf("%s is no folder, and was not captured", dir)
		case unix.Access(filepath.Join(d.Name(), dir), unix.W_OK) != nil:
			return errors.New("its folder cannot be written")
		default:
			return nil
		}
	}
}

// checkVacant requires that nothing is at a path once the files that are going have gone, except for empty directories.
func (d *disk) checkVacant(name string, going map[string]bool) error {
	info, err := d.lstat(name)
	if info == nil {
		return err
	} else if info.IsDir() {
		return d.walk(name, func(below string, isDir bool) error {
			if !isDir && !going[below] {
				return fmt.Errorf("a folder is there with %s in it, which was not captured", below)
			}
			return nil
		})
	}
	for other, goes := range going { // A file system that ignores case may know a file that is going by this name.
		if goes && strings.EqualFold(other, name) {
			if same, _ := d.lstat(other); same != nil && os.SameFile(info, same) {
				return nil
			}
		}
	}
	return errors.New("what is there now was not captured: it is ignored, too large or unreadable")
}

// walk visits what a directory holds, and then the directory.
func (d *disk) walk(dir string, visit func(name string, isDir bool) error) error {
	folder, err := d.Open(dir)
	if err != nil {
		return err
	}
	entries, err := folder.ReadDir(-1)
	for err = errors.Join(err, folder.Close()); err == nil && len(entries) > 0; entries = entries[1:] {
		if name := dir + "/" + entries[0].Name(); entries[0].IsDir() {
			err = d.walk(name, visit)
		} else {
			err = visit(name, false)
		}
	}
	if err != nil {
		return err
	}
	return visit(dir, true)
}
