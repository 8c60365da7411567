// Package provider runs an agent's program for one stage.
//
// A [Provider] is a built-in CLI that was found on PATH, or the user's own
// command. Its descriptor in package agent says how to start it, reads its
// stream and judges how it ended. This package only supplies the process, so
// code that does not import it cannot start an agent.
package provider
