// Package session records the sessions of an agent that a person drives, from its hooks.
//
// A repository's worktrees share one store in the user's state folder, and each session
// is a saved run in it. An agent that works in several worktrees has a session in each.
// [Hook] captures what its call can have written, and adds a note to the turn's log. At
// the two ends of a turn it settles the logs: package turnlog supplies their events to
// the same loop and controller that every run has.
//
// Three locks keep processes apart. A worktree's is held while it is captured. A session's
// is held while its journal is written, and a hook never waits for it. The store's own
// keeps a compaction from dropping what a hook is about to name.
package session
