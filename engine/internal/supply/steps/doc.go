// Package steps captures the tree inside a dispatch: as each tool call is
// reported, at each `autocode mark` and each of the agent's hooks, and on a timer.
//
// Captures run beside the agent and never hold it up, so only a mark or a hook, whose
// caller waits, is exact. Calls that are reported during one capture share the next.
package steps
