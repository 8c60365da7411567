// Package history reads a saved run or a recording, finished or not: its positions and
// trees, its payloads, its status. It verifies, searches and compares them.
//
// It changes nothing and starts no process, so a stranger's recording is safe to read.
// Each tree is held to the format's limits before it is walked.
package history
