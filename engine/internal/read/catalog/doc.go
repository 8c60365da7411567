// Package catalog looks across the task runs of a workspace and the sessions of its
// repository: it lists and finds them, merges their turns into one log, and prunes them.
package catalog
