package worktree

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// directory is what examinations have learned of a directory on disk.
//
// Every fact in it is tied to a status or a digest that is checked before the
// fact is used. So it may come from any earlier moment, or from another process.
type directory struct {
	path  string
	depth int

	facts
	items []item
	// names holds the items' names, each followed by a NUL so that the system can take it as it is.
	names string
	// children holds the directories that were entered, by name.
	children map[string]*directory
	// mode has its permissions at the last scan.
	mode fs.FileMode

	// dirty says that the stat cache has no record of the directory, or an older one.
	dirty bool

	// own is the scope that starts here, if any. scope is the one in force.
	own, scope *scope
	gitignore  control
	manifest   control
	git        *checkout

	// pinned is the same directory in the source that the scan was given. It is zero if that has none.
	pinned events.Ref
	// stale holds the files that the scan wants read.
	stale []stale
}

// facts is the part of a directory, beside its items, that the stat cache keeps. It may hold no pointer.
type facts struct {
	// listed is the status under which items is the listing. It is zero if that may change unseen.
	listed status
	// ref names the tree that the items' folded kinds and refs make. Whoever changes those must zero it.
	ref events.Ref
	basis
	// governed says that an item may bear on the selection of the others.
	governed bool
	// weight is the number of items in and below the directory.
	weight int64
}

// item is one name in a directory. The stat cache keeps it as it lies in memory, so it may hold no pointer.
type item struct {
	// seen is the status at the last look. It is zero if the name was gone.
	seen status
	ref  events.Ref

	nameAt  uint32
	nameLen uint16
	// traits follows from the directory's basis. verdict adds what one run keeps out, and holds for one scan.
	traits, verdict traits
	// folded is the item's kind in the directory's tree, or zero if it is not in it.
	folded events.Kind
	// typed says that the name has been looked at since it was listed.
	typed bool
	// selected says that a file is source, or that a directory was entered.
	selected bool
	// current says that ref is the content under the status seen.
	current bool
}

// content is the payload that a file holds for as long as it has the status.
type content struct {
	status status
	ref    events.Ref
}

func (d *directory) name(it *item) string { return d.names[it.nameAt:][:it.nameLen] }

func (d *directory) terminatedName(it *item) string { return d.names[it.nameAt:][:it.nameLen+1] }

func (d *directory) pathOf(it *item) string { return source.Join(d.path, d.name(it)) }

// markedPathOf is pathOf, with a slash at the end of a directory's.
func (d *directory) markedPathOf(it *item) string {
	if it.seen.isDir() {
		return d.pathOf(it) + "/"
	}
	return d.pathOf(it)
}

// below returns the directory that an item stands for, or nil unless the last scan entered it.
func (d *directory) below(it *item) *directory {
	if !it.selected || !it.seen.isDir() {
		return nil
	}
	return d.children[d.name(it)]
}

// changed notes that the directory's tree must be built again.
func (d *directory) changed() { d.ref, d.dirty = events.Ref{}, true }

// list takes a new listing, keeping what is known of the names that remain.
func (d *directory) list(names []string) {
	items, old := make([]item, len(names)), d.items
	at := 0
	for i, name := range names {
		for len(old) > 0 && d.name(&old[0]) < name {
			old = old[1:]
		}
		if len(old) > 0 && d.name(&old[0]) == name {
			items[i] = old[0]
		}
		items[i].nameAt, items[i].nameLen, items[i].typed = uint32(at), uint16(len(name)), false
		at += len(name) + 1
	}
	d.items, d.names, d.governed = items, strings.Join(names, "\x00")+"\x00", slices.ContainsFunc(names, governs)
	for name := range d.children {
		if d.item(name) == nil {
			delete(d.children, name)
		}
	}
	d.changed()
}

// item returns nil for a name that is not listed.
func (d *directory) item(name string) *item {
	i, found := slices.BinarySearchFunc(d.items, name, func(it item, name string) int { return strings.Compare(d.name(&it), name) })
	if !found {
		return nil
	}
	return &d.items[i]
}

// observe notes a name's status, and forgets what no longer follows from it.
func (d *directory) observe(it *item, now status) {
	if now == it.seen && it.typed {
		return
	}
	if now.kind() != it.seen.kind() {
		it.traits = 0
	}
	it.seen, it.current, it.typed, d.dirty = now, it.current && now == it.seen, true, true
}

// each visits d and the directories entered below it, children first.
func (d *directory) each(visit func(*directory)) {
	for i := 0; len(d.children) > 0 && i < len(d.items); i++ {
		if below := d.below(&d.items[i]); below != nil {
			below.each(visit)
		}
	}
	visit(d)
}

// modeOf returns an item's permissions at the last scan.
func (d *directory) modeOf(it *item) fs.FileMode {
	if below := d.below(it); below != nil {
		return below.mode
	}
	return fs.FileMode(it.seen.mode).Perm()
}

// hasUnusualMode reports whether an item is in the source with other permissions than its directory implies.
func (d *directory) hasUnusualMode(it *item) bool {
	return it.folded != 0 && it.folded != events.Symlink && d.modeOf(it) != source.UsualMode(it.folded, d.mode)
}
