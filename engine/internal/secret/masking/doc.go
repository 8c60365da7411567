// Package masking keeps secrets out of what a run journals. Package secret knows what
// one looks like. This package knows where a run's secrets come from, and which
// parts of a report or a transcript are prose that may be changed.
package masking
