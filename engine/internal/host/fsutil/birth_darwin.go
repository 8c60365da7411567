package fsutil

import "golang.org/x/sys/unix"

// Birth returns a file's inode, and when it was created in nanoseconds.
func Birth(path string) (inode uint64, created int64) {
	var st unix.Stat_t
	_ = unix.Stat(path, &st) // Both are 0 for a file that is gone.
	return st.Ino, st.Btim.Nano()
}
