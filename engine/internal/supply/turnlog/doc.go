// Package turnlog keeps what is reported during a turn or a dispatch, and makes tool steps of it.
// Sessions, tasks and `record` all record their steps this way.
//
// A hook is a short-lived process that may be killed, and several run at once. So each
// only appends a [Note] to the log. [Assemble] then works out whose each change was, by the
// rules of package owner. For a session, a [Supplier] turns the log into events, and a reader
// does the same in memory for a turn that is still open. The package starts no process and locks nothing.
package turnlog
