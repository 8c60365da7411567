// Package agent holds all that AutoCode knows about each coding agent, and starts no process.
//
// An [Agent] is one descriptor, and [All] is the only list of them. A
// descriptor has three sides:
//
//   - NAME_dispatch.go drives the agent for one stage. It gives the arguments,
//     turns the stream into [events.Entry] values and knows a trustworthy finish.
//     The exit status alone is never enough, because every built-in CLI has
//     failures that exit 0. Package provider supplies the process. This side is optional.
//   - NAME_hook.go reads what the agent's hooks and transcript say about a session
//     that a person drives. Package hooks installs them.
//   - [Conversations] resumes such a session, or makes a new one that ends before one of its prompts.
//
// A [Dispatch] finds a report but does not validate it, and masks no secrets. It
// does replace session ids, which must stay out of the journal.
//
// Every hook loads this package, so it does no work at start-up.
package agent
