// Package isolation decides what the code of a recording may see of this machine.
//
// [Ask] and [Around] work out a replay's sandbox: the user's flags, and the folders
// that count as the original. A [Runner] then starts each command inside them, with
// package sandbox, and leads the paths that point into the original to the replayed tree.
package isolation
