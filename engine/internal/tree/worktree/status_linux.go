package worktree

import "golang.org/x/sys/unix"

// searchOnly opens a directory just to reach the names in it, which costs less than opening it for reading.
const searchOnly = unix.O_PATH

// fileClock returns a time that no later change of a file is dated before.
// Linux dates files by a clock that lags the exact one.
func fileClock() int64 {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil {
		return 0
	}
	return now.Nano()
}
