//go:build !linux

package worktree

import "time"

// fileClock returns a time that no later change of a file is dated before.
func fileClock() int64 { return time.Now().UnixNano() }
