// Package catalog looks across the task runs of a workspace and the sessions and imports of its repository: it
// lists and finds them, merges their turns into one log, picks those behind some commits, and prunes them.
package catalog
