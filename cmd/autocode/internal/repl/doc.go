// Package repl is the debugger's prompt.
package repl
