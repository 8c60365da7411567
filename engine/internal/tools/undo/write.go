package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// draftName is where a file is written before it takes its place. The name is that of the operation's session.
func draftName(name, session string) string {
	return path.Join(path.Dir(name), ".autocode-partial-"+session)
}

// write makes the changes that lead to a tree, after obstacles has found none.
func (d *disk) write(ctx context.Context, store source.Payloads, changes []source.Change, after events.Digest, session string) error {
	removals := slices.DeleteFunc(slices.Clone(changes), func(change source.Change) bool { return change.New.IsFile() || change.Old.Kind == 0 })
	for n, change := range slices.Backward(removals) {
		dir := change.Path
		if change.Old.IsFile() {
			if err := errors.Join(ctx.Err(), d.unchanged(change.Path)); err != nil {
				return err
			} else if err := d.remove(change.Path); err != nil {
				return err
			}
			dir, _ = source.Split(dir)
		}
		if n == 0 || !within(removals[n-1].Path, dir) {
			d.prune(store, after, dir)
		}
	}
	for _, change := range changes {
		err := ctx.Err()
		if err == nil && change.New.IsFile() {
			err = d.place(change.Path, session, func(draft string) error { return d.draft(store, change, draft) })
		} else if above, _ := d.lstat(path.Dir(change.Path)); change.New.Kind == events.Directory && (above == nil || above.IsDir()) {
			_ = d.makeFolder(change.Path) // An empty directory gives way to anything.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prune removes a directory and those above it, up to one that a tree has or that holds something.
func (d *disk) prune(store source.Payloads, tree events.Digest, dir string) {
	for ; dir != ""; dir, _ = source.Split(dir) {
		if entry, err := source.Lookup(store, tree, dir); err != nil || entry.Kind == events.Directory || d.removeDirectory(dir) != nil {
			return
		}
	}
}

// tidy removes what a write that was killed may have left: a draft, and directories that it had just made or emptied.
func (d *disk) tidy(store source.Payloads, killed history.Call, session string) {
	for _, local := range killed.Local {
		_ = d.Remove(draftName(string(local.Ignored.Path), session)) // As below.
	}
	for _, name := range killed.Paths {
		_ = d.Remove(draftName(name, session)) // At most one is there.
		dir, _ := source.Split(name)
		d.prune(store, killed.From, dir)
		d.prune(store, killed.To, dir)
	}
}

func (d *disk) removeDirectory(dir string) error {
	if info, err := d.lstat(dir); info == nil || !info.IsDir() {
		return err
	}
	return d.remove(dir)
}

// unchanged requires that a path is as it was seen. One that was not seen must be free.
func (d *disk) unchanged(name string) error {
	info, err := d.lstat(name)
	if was := d.seen[name]; err == nil && (info != nil || was != nil) &&
		(info == nil || was == nil || !os.SameFile(was, info) || was.Size() != info.Size() || !was.ModTime().Equal(info.ModTime())) {
		return fmt.Errorf("something else has just written %s", name)
	}
	return err
}

// place gives a path its new file all at once, which write makes under another name.
func (d *disk) place(name, session string, write func(draft string) error) error {
	if info, _ := d.lstat(name); info != nil && info.IsDir() {
		if err := d.walk(name, func(name string, _ bool) error { return d.removeDirectory(name) }); err != nil {
			return err
		}
	}
	draft := draftName(name, session)
	err := d.makeFolder(path.Dir(name))
	if err == nil {
		err = write(draft)
	}
	if err == nil {
		err = d.unchanged(name)
	}
	if d.touched[path.Dir(name)] = true; err == nil {
		err = d.Rename(draft, name)
	}
	if err != nil {
		_ = d.Remove(draft) // The next operation tries again.
	}
	return err
}

func (d *disk) remove(name string) error {
	d.touched[path.Dir(name)] = true
	folder, base, err := d.folderOf(name)
	if folder == nil {
		return err
	}
	return withPath(name, folder.Remove(base))
}

// makeFolder makes a folder and those above it, each as private as it last was.
func (d *disk) makeFolder(dir string) error {
	if info, err := d.lstat(dir); err != nil || info != nil && info.IsDir() {
		return err
	} else if err := d.makeFolder(path.Dir(dir)); err != nil {
		return err
	}
	mode, known := d.modeFor(dir, events.TreeEntry{Kind: events.Directory})
	d.touched[path.Dir(dir)] = true
	if err := d.Mkdir(dir, mode|0o700); err != nil || !known {
		return err
	}
	return d.Chmod(dir, mode|0o700)
}

// modeFor returns the mode for something new at a path. Unless it is known, it is that of its folder, and the umask applies.
func (d *disk) modeFor(name string, entry events.TreeEntry) (mode fs.FileMode, known bool) {
	old := d.seen[name]
	replaces := old != nil && old.Mode().IsRegular() && entry.Kind != events.Directory
	if mode, known = d.permissions.Of(name, entry, replaces); known {
		return mode, true
	} else if replaces {
		return old.Mode().Perm(), true
	} else if folder, err := d.Stat(path.Dir(name)); err == nil {
		return source.UsualMode(entry.Kind, folder.Mode()), false
	}
	return source.UsualMode(entry.Kind, 0o700), false
}

// sync puts on the disk the names that have been added and removed.
func (d *disk) sync() (err error) {
	for dir := range d.touched {
		if info, _ := d.lstat(dir); info != nil && info.IsDir() {
			err = errors.Join(err, fsutil.SyncFolder(filepath.Join(d.Name(), dir)))
		}
	}
	return err
}

func (d *disk) draft(store source.Payloads, change source.Change, draft string) (err error) {
	if change.New.Kind == events.Symlink {
		target, err := source.ReadTarget(store, change.Path, change.New.Ref)
		if err != nil {
			return err
		}
		return d.Symlink(target, draft)
	}
	content, err := store.Open(change.New.Ref)
	if err != nil {
		return err
	}
	defer content.Close()
	mode, known := d.modeFor(change.Path, change.New)
	if change.New.Kind == events.Executable && mode&0o100 == 0 {
		mode |= 0o100 | mode&0o044>>2
	} else if change.New.Kind == events.File && mode&0o100 != 0 {
		mode &^= 0o111
	}
	return d.create(draft, change.Path, content, mode, known)
}

// create writes, durably, the draft of the file at a path. An exact mode is not narrowed by the umask.
func (d *disk) create(draft, name string, content io.Reader, mode fs.FileMode, exact bool) error {
	file, err := d.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old := d.seen[name]; old != nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Only root may give a file away.
		}
	}
	if _, err = io.Copy(file, content); err == nil && exact {
		err = file.Chmod(mode)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
