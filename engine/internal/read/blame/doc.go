// Package blame says who wrote each line of a file, across sessions and task runs.
//
// It goes through every recorded change of the file in order, and carries each line's
// author from one version to the next. A version that was seen before keeps the
// authors that it had, so a checkout, a stash or an undo takes no credit.
package blame
