// Package replica makes a workspace from recorded bytes: the tree, a new Git
// repository if the original had one, and the files that were copied in.
// Replays, the debugger and the regression proof all work in one.
package replica
