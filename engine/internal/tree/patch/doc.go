// Package patch describes how one path differs between two sources.
//
// [Write] gives that path's part of a patch for git apply; the parts of several
// paths simply follow one another. [Preview] is the same for people, without the
// bytes of binary files. A file is binary here if it holds a NUL or is larger
// than 4 MiB, which bounds the time and memory of a comparison.
//
// Both write recorded bytes as they are, so escape them before they reach a
// terminal or a page. Object ids are SHA-1: in a SHA-256 repository git apply
// takes the text parts, and rejects the binary ones.
package patch
