// Package modeltest is a scripted model, for testing the real agent CLIs.
//
// A [Server] speaks the four streaming APIs that the CLIs use. It finds the
// dispatch in the heading of the latest stage prompt, and answers with that
// dispatch's next [Step]. No model is involved, so these tests show that a CLI
// is driven and read correctly, and nothing about the quality of its work.
//
// The only way to get an environment for a CLI is [Server.Environment], which
// refuses on a machine that could reach anything but itself.
package modeltest
