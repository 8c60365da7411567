package undo

import (
	"maps"
	"slices"
	"strings"
)

// Conflict is the error of an operation that would lose something, and so has changed nothing.
type Conflict struct {
	// Paths are in order, and Reasons has one for each.
	Paths, Reasons []string
	// Advice says what may get past it.
	Advice string
	// merging says that only changes clash, and nothing is in the way.
	merging bool
}

func (c *Conflict) Error() string {
	lines := []string{"there is a conflict, so nothing was changed:"}
	for n, path := range c.Paths {
		lines = append(lines, "  "+path+": "+c.Reasons[n])
	}
	return strings.TrimSpace(strings.Join(append(lines, c.Advice), "\n"))
}

// clashes gives the reason for each path that is in conflict.
type clashes map[string]string

func (c clashes) conflict(merging bool) *Conflict {
	conflict := &Conflict{Paths: slices.Sorted(maps.Keys(c)), merging: merging}
	for _, path := range conflict.Paths {
		conflict.Reasons = append(conflict.Reasons, c[path])
	}
	return conflict
}
