// Package safety keeps, for one worktree, what no tree holds: copies of small ignored files, and permissions.
//
// All of it lies in a private folder of its own, and never in a pack, so it cannot reach a recording.
// [Keeper.Update] follows each capture, and reports which ignored paths have gone or changed since the last.
package safety
