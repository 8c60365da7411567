// Package dirlock locks folders, so that one process at a time advances a run or captures a worktree.
package dirlock
