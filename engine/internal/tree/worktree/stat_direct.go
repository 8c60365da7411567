//go:build linux && (amd64 || arm64)

package worktree

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// statTerminated is stat for a name that ends in a NUL. It is most of a warm
// capture's work, so it spares the copy of the name that package unix makes.
func (d descriptor) statTerminated(name string) (status, error) {
	var st unix.Stat_t
	for {
		_, _, errno := unix.Syscall6(unix.SYS_NEWFSTATAT, uintptr(d), uintptr(unsafe.Pointer(unsafe.StringData(name))),
			uintptr(unsafe.Pointer(&st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
		if errno == 0 {
			return statusOf(&st), nil
		} else if errno != unix.EINTR {
			return status{}, errno
		}
	}
}
