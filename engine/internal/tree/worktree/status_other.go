//go:build !linux

package worktree

import (
	"time"

	"golang.org/x/sys/unix"
)

// searchOnly opens a directory to reach the names in it.
const searchOnly = unix.O_RDONLY

// fileClock returns a time that no later change of a file is dated before.
func fileClock() int64 { return time.Now().UnixNano() }
