// Package faults makes a real process crash, or find its disk full, at a chosen write.
//
// It traces the threads of one child that it starts, with ptrace, and numbers
// the system calls by which that child changes files below a folder. The program
// under test needs no hook, and the writes of its libraries count like its own.
//
// The child's own children are not traced. What a call wrote before a crash
// stays written, unless the fault is a loss of power. The
// tracer is built only on linux/amd64, with the tag "faults".
package faults
