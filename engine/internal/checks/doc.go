// Package checks runs a round of checks and writes its receipts. Live runs,
// replays and the debugger all use it, so a check means the same in each.
//
// [Round.Run] works in a person's own workspace, and notes the conditions that it finds
// there. [Fresh] works in a replica, which it first brings to the conditions that were noted.
package checks
