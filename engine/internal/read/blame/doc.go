// Package blame says who wrote each line of a file, across sessions and task runs.
//
// It goes through every recorded change of the file in order, and carries each line's author
// from one version to the next. White space does not count. A version that was seen before keeps
// its authors, and a line that turns up through no call's change is looked for among those that were
// written before. So a checkout, a rebase, a stash, a rename or an undo takes no credit.
package blame
