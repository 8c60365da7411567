package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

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
	for _, change := range slices.Backward(changes) {
		if change.New.IsFile() || change.Old.Kind == 0 {
			continue
		}
		dir := change.Path
		if change.Old.IsFile() {
			if err := errors.Join(ctx.Err(), d.unchanged(change.Path)); err != nil {
				return err
			} else if err := d.Remove(change.Path); err != nil {
				return err
			}
			dir, _ = source.Split(dir)
		}
		d.prune(store, after, dir)
	}
	for _, change := range changes {
		err := ctx.Err()
		if err == nil && change.New.IsFile() {
			err = d.place(store, change, draftName(change.Path, session))
		} else if above, _ := d.lstat(path.Dir(change.Path)); change.New.Kind == events.Directory && (above == nil || above.IsDir()) {
			_ = d.MkdirAll(change.Path, 0o777) // An empty directory gives way to anything.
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
	return d.Remove(dir)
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

// place gives a path its new file all at once.
func (d *disk) place(store source.Payloads, change source.Change, draft string) error {
	if info, _ := d.lstat(change.Path); info != nil && info.IsDir() {
		if err := d.walk(change.Path, func(name string, _ bool) error { return d.removeDirectory(name) }); err != nil {
			return err
		}
	}
	err := d.MkdirAll(path.Dir(change.Path), 0o777)
	if err == nil {
		err = d.draft(store, change, draft)
	}
	if err == nil {
		err = d.unchanged(change.Path)
	}
	if err == nil {
		err = d.Rename(draft, change.Path)
	}
	if err != nil {
		_ = d.Remove(draft) // The next operation tries again.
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
	mode, old := fs.FileMode(0o666), d.seen[change.Path]
	replaces := old != nil && old.Mode().IsRegular()
	if replaces {
		mode = old.Mode().Perm()
	}
	if change.New.Kind == events.Executable && mode&0o100 == 0 {
		mode |= 0o100 | mode&0o044>>2
	} else if change.New.Kind == events.File && mode&0o100 != 0 {
		mode &^= 0o111
	}
	file, err := d.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, content); err == nil && replaces {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Only root may give a file away.
		}
		err = errors.Join(file.Chmod(mode), file.Sync())
	}
	return errors.Join(err, file.Close())
}
