// Package turnlog keeps what an agent's hooks report during a turn, and makes events of it.
//
// A hook is a short-lived process that may be killed, and several run at once. So each
// only appends a [Note] to the turn's log. Once the turn is over, a [Supplier] works out
// which call made which change, and turns the log into events. A reader does the same in
// memory for a turn that is still open. The package starts no process and locks nothing.
package turnlog
