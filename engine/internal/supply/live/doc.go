// Package live supplies a run's events from the world: it hands stages to agents, runs the
// checks in the user's own workspace, notices edits, and takes a person's decisions.
package live
