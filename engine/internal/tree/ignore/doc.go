// Package ignore matches paths against patterns in the syntax of .gitignore.
//
// A [List] judges one path at a time. That a match on a directory covers
// everything below it is left to the caller, who is walking the tree anyway.
//
// Like Git, it compares bytes and not characters, so "?" matches one byte.
// Matching takes polynomial time whatever the pattern.
package ignore
