// Package engine carries out what the controller requests: it drives agents, runs
// checks, captures source trees, and exports and replays runs.
//
// A [TaskRun] is a run that can advance. [Start] makes a live one, [Replay] and
// [Fork] make one that follows a recording, and [Open] finds one again. All of
// them advance through the same loop and decide through the same methods. A
// [History] is a saved run or a recording opened only to be read: it verifies,
// exports, searches and compares, and a [Debugger] steps through it.
//
// Caveats. Fresh checks run a recording's commands, in a sandbox if it is
// someone else's or if asked. To isolate them, the package starts the calling program again and takes that
// process over while packages are initialized, before main. A TaskRun holds
// its workspace's lock from its first change until Close, and is not safe for
// concurrent use. Text from a run is returned as it is, so escape control
// characters before showing it. Any error may hold a [refusal.Refusal].
package engine
