// Package process runs a command, and ends it together with all that it started.
//
// A command gets a session of its own and a [Tag]. A process belongs to it if
// it carries the tag, or is the child of, or shares a session with, one that
// belongs. The tag travels in the environment. On Linux it also travels in a
// resource limit that the kernel no longer enforces, which survives a cleared
// or overwritten environment.
//
// This is housekeeping, not containment. Out of reach are another user's
// processes, work handed to a daemon that already ran, and an orphan that left
// the session and cleared its environment: on macOS always, and on Linux if a
// program other than the shell forked it in the instant before the limit was set.
package process
