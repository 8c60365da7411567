// Package owner decides whose change it is: which tool call's, and how surely, or nobody's.
//
// [Decide] is a pure function of evidence that hooks have noted. It is given only what is left of a
// change once Git's part, and what a file tool found already there, have been taken out.
//
// In doubt, a change is not taken back. So missing evidence can make a change doubtful or
// an outside edit, and never makes it surely a call's.
package owner
