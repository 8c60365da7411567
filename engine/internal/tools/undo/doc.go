// Package undo changes a person's own files: it reverses, restores and applies what was recorded.
//
// Every operation goes the same way, while the worktree's hooks wait. It finds the recorded
// edits to make, captures the files, and merges in memory. It then looks at each path on disk,
// and records the whole plan as a turn. Only then does it write, one file at a time.
//
// So a conflict changes nothing, every byte that is replaced is in the store, and an operation
// that is killed leaves an open turn, which the next one finishes or reverses.
package undo
