// Package credit says which calls' work is in a commit.
//
// It compares the lines that each added and removed, without their white space, so an amend, a rebase, a
// cherry-pick or a squash changes nothing. Where Git stood during a call decides between calls that wrote the same lines.
package credit
