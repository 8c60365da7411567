package worktree

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// descriptor is an open file or directory. Its methods take one name, never a
// path, and follow no link. An os.File would cost more system calls per file
// than reading it does.
type descriptor int

// uninterrupted repeats a call that a signal cut short, as happens on network and FUSE file systems.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// gone reports whether an error says that a name no longer stands for what it did.
func gone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) ||
		errors.Is(err, unix.ENXIO) || errors.Is(err, unix.ESTALE)
}

func (d descriptor) open(name string, flags int, mode uint32) (descriptor, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Openat(int(d), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
		return err
	})
	return descriptor(fd), err
}

func (d descriptor) openDir(name string) (descriptor, error) {
	return d.open(name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
}

// readOnly opens a file for reading. If it has just become a pipe or a terminal, that does no harm.
const readOnly = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY

// openFile opens a regular file for reading. Anything else is gone.
func (d descriptor) openFile(name string) (descriptor, status, error) {
	file, err := d.open(name, readOnly, 0)
	if err != nil {
		return -1, status{}, err
	}
	st, err := file.status()
	if err == nil && !isRegular(st.kind()) {
		err = unix.ENOENT
	}
	if err != nil {
		file.close()
	}
	return file, st, err
}

// head returns at most limit bytes of a regular file, and nothing if there is none.
func (d descriptor) head(name string, limit int64) ([]byte, error) {
	if st, err := d.stat(name); err == nil && !isRegular(st.kind()) {
		return nil, nil
	}
	file, st, err := d.openFile(name)
	if gone(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.close()
	return file.fill(make([]byte, min(st.size, limit)))
}

// fill reads from the start of a file until it or the buffer ends.
func (d descriptor) fill(buffer []byte) ([]byte, error) {
	n, err := d.ReadAt(buffer, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

// close is for descriptors that were only read, where it cannot lose anything.
func (d descriptor) close() { _ = unix.Close(int(d)) }

func (d descriptor) status() (status, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstat(int(d), &st) })
	return statusOf(&st), err
}

func (d descriptor) stat(name string) (status, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstatat(int(d), name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return statusOf(&st), err
}

func (d descriptor) setTime(name string, date unix.Timespec) error {
	return uninterrupted(func() error {
		return unix.UtimesNanoAt(int(d), name, []unix.Timespec{date, date}, unix.AT_SYMLINK_NOFOLLOW)
	})
}

func (d descriptor) unlink(name string, flags int) error {
	return uninterrupted(func() error { return unix.Unlinkat(int(d), name, flags) })
}

// names lists a directory in sorted order.
func (d descriptor) names() ([]string, error) {
	own, err := d.openDir(".")
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(own), ".")
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	// A name that is renamed during the listing may come twice.
	return slices.Compact(names), err
}

func (d descriptor) ReadAt(p []byte, offset int64) (done int, err error) {
	for done < len(p) {
		n, err := unix.Pread(int(d), p[done:], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, err
		case n == 0:
			return done, io.EOF
		default:
			done += n
		}
	}
	return done, nil
}

func (d descriptor) Write(p []byte) (done int, err error) {
	for done < len(p) {
		n, err := unix.Write(int(d), p[done:])
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, err
		case n == 0:
			return done, io.ErrShortWrite
		default:
			done += n
		}
	}
	return done, nil
}

// cursor opens directories by path, keeping those above the last one open for its neighbours.
type cursor struct {
	top descriptor
	// enter opens the directory at path, whose parent is given. If nil, a plain open does.
	enter func(parent descriptor, path string) (descriptor, error)
	paths []string
	open  []descriptor
}

// at returns a descriptor that is good until the next call.
func (c *cursor) at(dir string) (descriptor, error) {
	keep := len(c.paths)
	for keep > 0 && !within(dir, c.paths[keep-1]) {
		keep--
	}
	c.leave(keep)
	here, reached := c.top, -1
	if keep > 0 {
		here, reached = c.open[keep-1], len(c.paths[keep-1])
	}
	for dir != "" && reached < len(dir) {
		name, _, _ := strings.Cut(dir[reached+1:], "/")
		reached += 1 + len(name)
		var err error
		if c.enter != nil {
			here, err = c.enter(here, dir[:reached])
		} else {
			here, err = here.openDir(name)
		}
		if err != nil {
			return -1, err
		}
		c.paths, c.open = append(c.paths, dir[:reached]), append(c.open, here)
	}
	return here, nil
}

// leave closes all but the first keep directories.
func (c *cursor) leave(keep int) {
	for _, dir := range c.open[keep:] {
		dir.close()
	}
	c.paths, c.open = c.paths[:keep], c.open[:keep]
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	return strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}
