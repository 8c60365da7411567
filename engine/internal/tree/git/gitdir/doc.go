// Package gitdir reads the files in Git's own folder, as gitrepository-layout(5) describes them. That is much quicker than starting Git.
package gitdir
