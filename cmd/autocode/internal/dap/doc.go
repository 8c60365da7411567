// Package dap lets an editor drive a debugger through the Debug Adapter Protocol.
//
// It decides nothing: moves, breakpoints and commands are those of [engine.Debugger]. A history is one
// thread, whose frames are the files that the current step changed and then the turn that it lies in.
// Files reach the editor as source references, so it shows each version and can save over none.
package dap
