// Package controller is the state machine of a task. One controller serves live
// runs, replays and the debugger; only the supplier of events differs.
//
// [Controller.Next] says what must happen now, and [Controller.Apply] accepts
// the one event that it did, or refuses it and changes nothing. The whole life
// of a task is the table in transitions.go.
//
// The package has no I/O, clock, randomness or goroutine, so the same events
// always give the same state. It knows trees and payloads only by digest: it is
// the caller who proves that they exist and match the disk.
//
// Recordings must replay for ever. A change to what the controller requests or
// accepts therefore takes a new switch in [events.RuleSet], and runs that name
// an earlier rules number keep the earlier behaviour.
package controller
