//go:build !linux || !(amd64 || arm64)

package worktree

// statTerminated is stat for a name that ends in a NUL.
func (d descriptor) statTerminated(name string) (status, error) { return d.stat(name[:len(name)-1]) }
