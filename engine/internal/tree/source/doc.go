// Package source reads and builds recorded file trees. It never touches the
// disk or Git: package worktree does that.
//
// A source is a Merkle tree with one [events.Tree] per directory, kept in a
// [Payloads]. [Diff], [Walk] and [Lookup] read it, and [Graft] makes another from
// it. An [Inventory] validates a stranger's tree before any of them is used.
package source
