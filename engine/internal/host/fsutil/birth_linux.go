package fsutil

import "golang.org/x/sys/unix"

// Birth returns a file's inode, and when it was created in nanoseconds. That is 0 if the file system does not say.
func Birth(path string) (inode uint64, created int64) {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &st) != nil || st.Mask&unix.STATX_BTIME == 0 {
		return st.Ino, 0
	}
	return st.Ino, st.Btime.Sec*1e9 + int64(st.Btime.Nsec)
}
