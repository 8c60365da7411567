// Package sandbox starts a command that sees and writes only what it should.
//
// A [Policy] has two strengths. Isolation hides the folders that it names and
// changes nothing else, so it guards against mistakes. A confined policy is the
// sandbox proper, and guards against the code: it shows the system and the user's
// tool chains, read-only and without credentials, and the network is loopback.
//
// The commands of a [Box] are started by a supervisor, which is this same program run
// again inside the sandbox. This package's init function takes that process over, so
// it works in any program that links the package, a test binary too. A supervisor
// proves its sandbox with a canary before it takes a command, runs each through
// [process.Run], and carries the commands' tag, so [process.Reap] ends it with them.
//
// On Linux the sandbox is made of namespaces, made by the supervisor itself or, where the system
// allows that only to bubblewrap, by bubblewrap. On macOS it is a sandbox-exec
// profile, which has not been run.
package sandbox
