// Package stitch makes one history out of the turns of several sessions, task runs and imports.
//
// The result is an ordinary session on the ordinary controller. Each turn keeps its real trees, its agent and its
// times, and notes the position that it had. Whatever changed between two turns is an outside edit. No clock is read,
// so the same turns give the same digest.
//
// The commands of an import never get into it: its checks and its set-up come only from runs that this user made.
package stitch
