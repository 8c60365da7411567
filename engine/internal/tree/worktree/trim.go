package worktree

import (
	"cmp"
	"slices"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// entryOverhead is what an entry takes in an encoded tree, beside its name.
const entryOverhead = 1 + len(events.Digest{}) + 8 + 1

// listingSize is at least the size of the directory's encoded tree, and exact enough to hold it against the limit.
func (d *directory) listingSize() int {
	size := len(d.names) + len(d.items)*entryOverhead
	if size <= events.MaxDocument {
		return size
	}
	size = 0
	for i := range d.items {
		if it := &d.items[i]; it.selected {
			size += entryOverhead + int(it.nameLen)
		}
	}
	return size
}

// trim skips the heaviest parts of a tree that is past the limits for a whole source.
func (s *scan) trim(limits source.Extent) {
	if s.entries.Load() > limits.Entries {
		s.fit(s.top, limits.Entries, source.EntriesLimit, func(*item) int64 { return 1 })
	}
	if s.bytes.Load() > limits.Bytes {
		s.fit(s.top, limits.Bytes, source.SizeLimit, func(it *item) int64 {
			if it.seen.isDir() {
				return 0
			}
			return it.seen.size
		})
	}
}

// fit keeps a directory's items, lightest first, while they fit in room. It returns the room that is left.
func (s *scan) fit(d *directory, room int64, limit string, cost func(*item) int64) int64 {
	type weighed struct {
		*item
		// own is the cost of the item itself, and files that of the files right in it.
		own, files, total int64
	}
	var items []weighed
	for i := range d.items {
		it := &d.items[i]
		if !it.selected {
			continue
		}
		w := weighed{item: it, own: cost(it), total: cost(it)}
		if below := d.below(it); below != nil {
			below.each(func(dir *directory) {
				for i := range dir.items {
					if it := &dir.items[i]; it.selected {
						if w.total += cost(it); dir == below {
							w.files += cost(it)
						}
					}
				}
			})
		}
		items = append(items, w)
	}
	slices.SortStableFunc(items, func(a, b weighed) int { return cmp.Compare(a.total, b.total) })
	for _, w := range items {
		switch below := d.below(w.item); {
		case w.total <= room:
			room -= w.total
		// A directory of too many files goes as one, or Skipped could name a million paths.
		case below != nil && (w.own == 0 || w.own+w.files <= room):
			room = s.fit(below, room-w.own, limit, cost)
		default:
			w.selected = false
			s.omit(omission{place{d, w.item}, source.PastLimit(d.pathOf(w.item), limit)})
		}
	}
	return room
}
