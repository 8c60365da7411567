// Package shell reads and writes command lines, and never runs or expands one.
//
// An agent's CLI reports a command inside a wrapper such as /bin/bash -lc '...',
// while a review cites it bare. [Unwrap] removes the wrapper, and [Same] decides
// whether a citation is the command that ran. [Join] goes the other way, for people.
// [Commands] takes a line apart, to tell what it may write.
//
// Old recordings are judged by Same, so what it accepts must never change. Where
// a command cannot be read with certainty, it is compared byte for byte.
package shell
