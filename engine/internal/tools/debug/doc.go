// Package debug goes back into a history: it steps through one, bisects it, checks a tree
// out, and forks it. The debugger and bisect work in a scratch workspace, and change no history.
package debug
