package worktree

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/events"
)

// status is what stat says about one version of a file. Times are in nanoseconds.
type status struct {
	inode        uint64
	size         int64
	mtime, ctime int64
	device, mode uint32
}

func statusOf(st *unix.Stat_t) status {
	return status{
		inode: st.Ino, size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(),
		device: uint32(st.Dev), mode: uint32(st.Mode), //nolint:unconvert // The types differ between systems.
	}
}

// kind is zero for a pipe, a socket, a device and the zero status.
func (s status) kind() events.Kind {
	switch s.mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return events.Directory
	case unix.S_IFLNK:
		return events.Symlink
	case unix.S_IFREG:
		if s.mode&unix.S_IXUSR != 0 {
			return events.Executable
		}
		return events.File
	}
	return 0
}

func (s status) id() fileID { return fileID{s.inode, s.device} }

func (s status) isDir() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

func isRegular(kind events.Kind) bool { return kind == events.File || kind == events.Executable }

// fineTick is the longest step of the clock of a file system that keeps fractions of seconds.
const fineTick = 10 * time.Millisecond

// settled reports whether any change after the given reading of [fileClock]
// must alter the status. Until then, an edit may fall in the same tick of the
// file system's clock and leave no trace, so nothing may be cached.
func (s status) settled(now int64) bool {
	tick := fineTick
	if s.ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.ctime+int64(tick) < now
}
