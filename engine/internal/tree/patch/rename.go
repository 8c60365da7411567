package patch

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Files that were also edited are compared only within these limits. Others show as a deletion and a creation.
const (
	maxCompared      = 200
	maxComparedBytes = 32 << 20
)

// FindRenames joins each deleted file with a new one that has the same content, or at least half of
// its lines. The rename takes the new file's place in the list. The effort is about the bytes that it handled.
func FindRenames(store source.Opener, changes []source.Change) (joined []source.Change, effort int64, err error) {
	r := renamer{store: store, changes: slices.Clone(changes), moved: map[int]bool{}}
	// Files that kept their name are joined first. That also finds those of a folder with too many to compare each with each.
	anyName := func(string) string { return "" }
	r.joinIdentical(path.Base)
	r.joinIdentical(anyName)
	for _, name := range []func(string) string{path.Base, anyName} {
		if err := r.joinSimilar(name); err != nil {
			return nil, r.effort, err
		}
	}
	for n, change := range r.changes {
		if !r.moved[n] {
			joined = append(joined, change)
		}
	}
	return joined, r.effort, nil
}

type renamer struct {
	store   source.Opener
	changes []source.Change
	// moved holds the index of each deletion that has become part of a rename.
	moved  map[int]bool
	effort int64
}

// candidates returns the indexes of the deleted and the new files that are not yet joined.
// An empty file resembles nothing, and `git apply` rejects some renames of links.
func (r *renamer) candidates() (deleted, added []int) {
	for n, change := range r.changes {
		switch hasContent := func(e events.TreeEntry) bool { return e.IsFile() && e.Kind != events.Symlink && e.Ref.Size > 0 }; {
		case hasContent(change.Old) && !change.New.IsFile() && !r.moved[n]:
			deleted = append(deleted, n)
		case hasContent(change.New) && !change.Old.IsFile():
			added = append(added, n)
		}
	}
	return deleted, added
}

func (r *renamer) join(deleted, added int) {
	r.changes[added].RenamedFrom, r.changes[added].Old = r.changes[deleted].Path, r.changes[deleted].Old
	r.moved[deleted] = true
}

func (r *renamer) joinIdentical(name func(path string) string) {
	type key struct {
		content events.Ref
		name    string
	}
	keyOf := func(path string, entry events.TreeEntry) key {
		return key{entry.Ref, name(path)}
	}
	deleted, added := r.candidates()
	waiting := map[key][]int{}
	for _, n := range deleted {
		k := keyOf(r.changes[n].Path, r.changes[n].Old)
		waiting[k] = append(waiting[k], n)
	}
	for _, n := range added {
		if k := keyOf(r.changes[n].Path, r.changes[n].New); len(waiting[k]) > 0 {
			r.join(waiting[k][0], n)
			waiting[k] = waiting[k][1:]
		}
	}
}

// joinSimilar compares the files that have the same name.
func (r *renamer) joinSimilar(name func(path string) string) error {
	byName := func(indexes []int) map[string][]int {
		groups := map[string][]int{}
		for _, n := range indexes {
			groups[name(r.changes[n].Path)] = append(groups[name(r.changes[n].Path)], n)
		}
		return groups
	}
	allDeleted, allAdded := r.candidates()
	deleted, added := byName(allDeleted), byName(allAdded)
	for _, key := range slices.Sorted(maps.Keys(deleted)) {
		if err := r.compare(deleted[key], added[key]); err != nil {
			return err
		}
	}
	return nil
}

// compare holds each of some deleted files against each of some new ones, and joins the most alike.
func (r *renamer) compare(deleted, added []int) error {
	if len(deleted) == 0 || len(added) == 0 || max(len(deleted), len(added)) > maxCompared {
		return nil
	}
	type holder struct{ file, times int }
	holders := map[string][]holder{}
	for _, n := range deleted {
		counts, err := r.countLines(r.changes[n].Old, maxComparedBytes/2)
		if err != nil {
			return err
		}
		for line, times := range counts {
			holders[line] = append(holders[line], holder{n, times})
		}
	}
	type match struct {
		deleted, added int
		share          float64
	}
	var matches []match
	for _, n := range added {
		counts, err := r.countLines(r.changes[n].New, maxComparedBytes)
		if err != nil {
			return err
		}
		common := make(map[int]int)
		for line, times := range counts {
			r.effort += int64(len(holders[line]))
			for _, h := range holders[line] {
				common[h.file] += min(times, h.times) * len(line)
			}
		}
		for _, old := range deleted {
			if share := float64(common[old]) / float64(max(r.changes[old].Old.Ref.Size, r.changes[n].New.Ref.Size)); share >= 0.5 {
				matches = append(matches, match{old, n, share})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.share, a.share) })
	for _, m := range matches {
		if !r.moved[m.deleted] && r.changes[m.added].RenamedFrom == "" {
			r.join(m.deleted, m.added)
		}
	}
	return nil
}

// countLines counts how often a text file has each line. It passes over a file that would take the effort past a limit.
func (r *renamer) countLines(entry events.TreeEntry, limit int64) (map[string]int, error) {
	counts := map[string]int{}
	if r.effort+entry.Ref.Size > limit {
		return counts, nil
	}
	r.effort += entry.Ref.Size
	lines, _, err := Lines(r.store, entry)
	for _, line := range lines {
		counts[line]++
	}
	return counts, err
}

// maxHeld bounds the bytes of the changes that [WalkWithRenames] holds.
const maxHeld = 4 << 20

// WalkWithRenames visits the changes that walk gives, with renames joined. Past some tens of thousands of them it joins none.
func WalkWithRenames(store source.Opener, walk func(func(source.Change) error) (int64, error), visit func(source.Change) error) (effort int64, err error) {
	var held []source.Change
	size := 0
	flush := func() error {
		for ; len(held) > 0; held = held[1:] {
			if err := visit(held[0]); err != nil {
				return err
			}
		}
		return nil
	}
	effort, err = walk(func(change source.Change) error {
		held = append(held, change)
		if size += 128 + len(change.Path); size > maxHeld {
			return flush()
		}
		return nil
	})
	if err != nil {
		return effort, err
	}
	held, comparing, err := FindRenames(store, held)
	if err != nil {
		return effort, err
	}
	return effort + comparing, flush()
}
