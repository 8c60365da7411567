// Package evidence holds the payloads that an event names against the event: a
// summary against its checks, tool receipts against a review's citations.
//
// It shows that a recording is consistent, not that it is true. Anyone can write
// a consistent recording, and only fresh checks prove anything about the code.
package evidence
