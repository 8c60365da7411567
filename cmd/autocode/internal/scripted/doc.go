// Command scripted is the tests' agent: a command provider that does what files tell it to. Under the name `tool`
// it runs one tool call of that agent.
//
// The tests start it more than a thousand times, so it is a small program of its own and not their own binary.
package main
