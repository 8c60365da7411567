// Package replay supplies a run's events from a recording, and writes recordings.
//
// A replay has no order of its own: the run's next event is the recorded one with
// the same number. Decisions pass through the method that a person's use, and the
// checks run afresh. The package cannot reach a provider, so no agent is ever started.
package replay
