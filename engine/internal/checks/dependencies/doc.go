// Package dependencies works out how to install again what a package manager left in a workspace.
//
// It reads manifests and lock files from a stored tree, and install folders from the disk. It starts
// no process. What it cannot read or does not know it passes over: a missing install makes a
// replay's checks fail, and never pass.
package dependencies
