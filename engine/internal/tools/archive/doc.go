// Package archive is the one file in which a recording is shared: a zip of its three files, which may
// be thin and may be signed. docs/format.md specifies it.
//
// A zip may be a stranger's. It is read in place, no name in it ever becomes a path, and what it may
// expand to is bounded. A thin one is completed from Git, which is why this is not part of package history.
package archive
