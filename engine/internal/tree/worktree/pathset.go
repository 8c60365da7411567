package worktree

import (
	"slices"
	"strings"
)

// pathSet is a sorted list of paths, in which a directory ends in a slash and stands for all that is in it.
// Every hook loads one, which may have thousands, so it is searched as it was stored. It is never changed in place.
type pathSet []string

func (s pathSet) with(paths []string) pathSet {
	if len(paths) == 0 {
		return s
	}
	all := slices.Concat(s, paths)
	slices.Sort(all)
	// What lies in a directory sorts right after it.
	outermost := all[:1]
	for _, path := range all[1:] {
		if last := outermost[len(outermost)-1]; path != last && (!strings.HasSuffix(last, "/") || !strings.HasPrefix(path, last)) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

func (s pathSet) without(paths map[string]bool) pathSet {
	if len(paths) == 0 {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), func(path string) bool { return paths[path] })
}

// pathsBelow are those of a set that lie below one directory, and so share their first skip bytes.
type pathsBelow struct {
	paths []string
	skip  int
}

func (s pathSet) below(dir string) pathsBelow {
	if dir == "" || len(s) == 0 {
		return pathsBelow{paths: s}
	}
	const afterSlash = "0"
	from, _ := slices.BinarySearch(s, dir+"/")
	to, _ := slices.BinarySearch(s, dir+afterSlash)
	return pathsBelow{s[from:to], len(dir) + 1}
}

// has looks for a name in the directory itself. It must be asked for names in order, since it drops the paths that it
// has passed. A file and a directory of one name are different paths.
func (b *pathsBelow) has(name string, isDir bool) bool {
	for len(b.paths) > 0 && b.paths[0][b.skip:] < name {
		b.paths = b.paths[1:]
	}
	if len(b.paths) == 0 || !isDir {
		return len(b.paths) > 0 && b.paths[0][b.skip:] == name
	}
	_, found := slices.BinarySearchFunc(b.paths, name+"/", func(path, name string) int { return strings.Compare(path[b.skip:], name) })
	return found
}
