package worktree

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Apply makes each path hold its New entry. The changes come from Diff or Compare.
// Other files are left alone, unless they are in the way of a path that must be
// written. A directory that loses its last entry is removed.
//
// What a lenient workspace cannot capture is never removed, and nor is one of the
// NeverFiles. A write that would destroy either is refused before anything is
// touched, as are unsafe paths and missing payloads.
// Names that this file system cannot hold or tell apart are a "destination"
// refusal, which like any later error leaves a part of the changes made.
func (w *Worktree) Apply(ctx context.Context, changes []source.Change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	writes, err := validate(w.store, changes)
	if err != nil {
		return err
	}
	if changes, err = w.spare(changes); err != nil {
		return err
	}
	top, err := w.openTop()
	if err != nil {
		return err
	}
	defer top.Close()
	r := &restore{Worktree: w, ctx: ctx, top: descriptor(top.Fd()), made: map[string]bool{}}
	r.claim(r.top)
	if err := r.remove(changes, writes); err != nil {
		return err
	}
	files, err := r.prepare(writes)
	if err != nil {
		return err
	}
	return r.writeAll(files)
}

// validate returns the changes that write something, sorted by path.
func validate(store source.Payloads, changes []source.Change) ([]*source.Change, error) {
	var writes []*source.Change
	for i := range changes {
		c := &changes[i]
		switch err := checkPath(c.Path); {
		case err != nil:
			return nil, err
		case c.New.Kind == 0:
			continue
		case c.New.Ref.Size > events.MaxFileSize:
			return nil, source.PastLimit(c.Path, source.FileLimit)
		case source.Leaf(c.New) != c.New || c.New.Kind == events.Symlink && c.New.Ref.Size > maxTarget:
			return nil, source.Malformed(c.Path, "is to hold no file, link or empty directory")
		}
		if err := source.CheckStored(store, c.Path, c.New.Ref); err != nil {
			return nil, err
		}
		writes = append(writes, c)
	}
	slices.SortFunc(writes, func(a, b *source.Change) int { return strings.Compare(a.Path, b.Path) })
	for i, c := range writes {
		if i > 0 && writes[i-1].Path == c.Path || writesBelow(writes, c.Path) {
			return nil, source.Malformed(c.Path, "is to be written twice, or has another path written below it")
		}
	}
	return writes, nil
}

// checkPath refuses a path that no source may hold.
func checkPath(path string) error {
	parent, depth := "", 0
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.Contains(name, "\x00") {
			return source.Malformed(path, "does not name a file below the workspace")
		}
		if source.Reserved(parent, name) {
			return source.ReservedName(path)
		}
		parent, depth = name, depth+1
	}
	if depth > events.MaxTreeDepth {
		return source.PastLimit(path, source.DepthLimit)
	}
	return nil
}

func searchWrites(writes []*source.Change, path string) (int, bool) {
	return slices.BinarySearchFunc(writes, path, func(c *source.Change, path string) int { return strings.Compare(c.Path, path) })
}

func writesBelow(writes []*source.Change, dir string) bool {
	i, _ := searchWrites(writes, dir+"/")
	return i < len(writes) && strings.HasPrefix(writes[i].Path, dir+"/")
}

// restore is one call of Apply. It removes, then makes room and directories,
// and only then writes, in parallel.
type restore struct {
	*Worktree
	ctx context.Context
	top descriptor
	// made holds the directories that were created, in which nothing old can be.
	made      map[string]bool
	spellings spellings
}

// claim makes a directory writable, as one that a tool left read-only is not.
// If it cannot, the write that follows says why.
func (r *restore) claim(dir descriptor) {
	if st, err := dir.status(); err == nil && st.mode&unix.S_IWUSR == 0 {
		_ = unix.Fchmod(int(dir), st.mode&0o7777|unix.S_IWUSR)
	}
}

// existing returns the status of what is at path, or zero. If another name answers for it, that is alias.
func (r *restore) existing(parent descriptor, path string) (st status, alias string, err error) {
	dir, name := source.Split(path)
	if st, err = parent.stat(name); gone(err) {
		return status{}, "", nil
	} else if err != nil {
		return st, "", err
	}
	if alias, err = r.spellings.alias(parent, dir, name, st); alias == "" && isRegular(st.kind()) {
		r.clock.saw(version{path, st.size}, time.Unix(0, st.mtime))
	}
	return st, alias, err
}

// remove deletes the paths that are to be absent, and the directories that this empties.
func (r *restore) remove(changes []source.Change, writes []*source.Change) error {
	c := cursor{top: r.top, enter: func(parent descriptor, path string) (descriptor, error) {
		if _, alias, err := r.existing(parent, path); err != nil {
			return -1, err
		} else if alias != "" {
			return -1, unix.ENOENT
		}
		_, name := source.Split(path)
		dir, err := parent.openDir(name)
		if err == nil {
			r.claim(dir)
		}
		return dir, err
	}}
	defer c.leave(0)
	emptied := map[string]bool{}
	for _, change := range changes {
		if change.New.Kind != 0 {
			continue
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
		dir, _ := source.Split(change.Path)
		if change.Old.Kind == events.Directory {
			dir = change.Path
		} else if err := r.removeOne(&c, change.Path, false); err != nil {
			return err
		}
		for ; dir != "" && !emptied[dir]; dir, _ = source.Split(dir) {
			emptied[dir] = true
		}
	}
	var dirs []string
	for dir := range emptied {
		// A directory that is needed again stays the same one, for the processes that stand in it.
		if _, written := searchWrites(writes, dir); !written && !writesBelow(writes, dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Backward(dirs) {
		if err := r.removeOne(&c, dir, true); err != nil {
			return err
		}
	}
	return nil
}

// removeOne removes a file or an empty directory. Something else at the path is not ours, and stays.
func (r *restore) removeOne(c *cursor, path string, isDir bool) error {
	dir, name := source.Split(path)
	parent, err := c.at(dir)
	var st status
	var alias string
	if err == nil {
		st, alias, err = r.existing(parent, path)
	}
	if err == nil && st != (status{}) && alias == "" && isDir == (st.kind() == events.Directory) {
		flags := 0
		if isDir {
			flags = unix.AT_REMOVEDIR
		}
		err = parent.unlink(name, flags)
	}
	if err == nil || gone(err) || errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		return nil
	}
	return failure("remove", path, err)
}

// prepare makes every directory, and returns the files and links that are left to write.
func (r *restore) prepare(writes []*source.Change) ([]placement, error) {
	c := cursor{top: r.top, enter: r.makeDirectory}
	defer c.leave(0)
	files := make([]placement, 0, len(writes))
	for _, change := range writes {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		dir, _ := source.Split(change.Path)
		if change.New.Kind == events.Directory {
			dir = change.Path
		}
		parent, err := c.at(dir)
		if err == nil && change.New.Kind != events.Directory {
			file := placement{Change: change}
			if !r.made[dir] {
				file.occupied, err = r.makeRoom(parent, change.Path)
			}
			files = append(files, file)
		}
		if err != nil {
			return nil, writeFailure(change.Path, err)
		}
	}
	return files, nil
}

// makeRoom removes a directory that stands where a file must go. An old file stays until its successor is verified.
func (r *restore) makeRoom(parent descriptor, path string) (occupied bool, err error) {
	st, alias, err := r.existing(parent, path)
	switch {
	case err != nil:
		return false, err
	case alias != "":
		return false, collision(path, alias)
	case st.kind() == events.Directory:
		return false, r.root.RemoveAll(path)
	}
	return st != status{}, nil
}

func (r *restore) makeDirectory(parent descriptor, path string) (descriptor, error) {
	_, name := source.Split(path)
	if r.made[path] {
		return parent.openDir(name)
	}
	st, alias, err := r.existing(parent, path)
	if err != nil {
		return -1, err
	} else if alias != "" {
		return -1, collision(path, alias)
	}
	if st.kind() != events.Directory {
		if st != (status{}) {
			if err := parent.unlink(name, 0); err != nil {
				return -1, err
			}
		}
		if err := uninterrupted(func() error { return unix.Mkdirat(int(parent), name, 0o777) }); err != nil {
			return -1, err
		}
		r.made[path] = true
	}
	dir, err := parent.openDir(name)
	if err == nil && !r.made[path] {
		r.claim(dir)
	}
	return dir, err
}
