// Package witness gathers, at each capture, the evidence from which package owner decides whose a
// change is: when each file was written, what Git did, and what became of ignored files.
package witness
