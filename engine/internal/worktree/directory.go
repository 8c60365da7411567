package worktree

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// directory is what the last examination learned of a directory on disk.
type directory struct {
	path  string
	depth int
	// listed is the status under which items is the listing. It is zero if that may change unseen.
	listed status
	items  []item
	// governed says that an item may bear on the selection of the others.
	governed bool

	selection
	// pins is the same directory in the pinned source. pinned is zero if that has none.
	pins   events.Tree
	pinned events.Ref
	// pinsGovern is like governed.
	pinsGovern bool

	// tree is the selected part, ref its name, and weight the number of items in and below it.
	tree   events.Tree
	ref    events.Ref
	weight int
}

// item is one name in a directory.
type item struct {
	name string
	// seen is the status at the last look. It is zero if the name was gone.
	seen   status
	traits traits
	// typed says that the name has been looked at since it was listed.
	typed bool
	// selected says that a file is source, or that a directory was entered.
	selected bool
	// current says that ref is the content under the status seen.
	current bool
	ref     events.Ref
	below   *directory
}

// content is the payload that a file holds for as long as it has the status.
type content struct {
	status status
	ref    events.Ref
}

// list reads the names again, keeping what is known of those that remain.
func (d *directory) list(fd descriptor) error {
	names, err := fd.names()
	if err != nil {
		return err
	}
	old := d.items
	d.items, d.governed = make([]item, len(names)), slices.ContainsFunc(names, governs)
	for i, name := range names {
		for len(old) > 0 && old[0].name < name {
			old = old[1:]
		}
		if len(old) > 0 && old[0].name == name {
			d.items[i] = old[0]
		}
		d.items[i].name, d.items[i].typed = name, false
	}
	return nil
}

func (d *directory) item(name string) *item {
	i, found := slices.BinarySearchFunc(d.items, name, func(it item, name string) int { return strings.Compare(it.name, name) })
	if !found {
		return nil
	}
	return &d.items[i]
}

// observe notes a name's status, and forgets what no longer follows from it.
func (it *item) observe(now status) {
	if now == it.seen {
		return
	}
	if now.kind() != it.seen.kind() {
		it.traits, it.below = 0, nil
	}
	it.seen, it.current = now, false
}

// each visits d and the directories entered below it, children first.
func (d *directory) each(visit func(*directory)) {
	for i := range d.items {
		if it := &d.items[i]; it.selected && it.below != nil {
			it.below.each(visit)
		}
	}
	visit(d)
}

// kept reports whether a folded directory is part of the source.
func (d *directory) kept(comparing bool) bool {
	if comparing {
		return len(d.tree) > 0 || !d.pinned.IsZero()
	}
	return len(d.tree) > 0 || d.pinned == source.EmptyRef || !d.inherited.hide()
}

// fold rebuilds the trees from the items, and hashes those that changed.
func (d *directory) fold(comparing bool, total *source.Extent) error {
	// The old tree may be shared, so the first difference makes a copy.
	tree, changed := d.tree[:0], d.ref.IsZero()
	d.weight = len(d.items)
	for i := range d.items {
		it := &d.items[i]
		if !it.selected {
			continue
		}
		entry := events.TreeEntry{Name: it.name, Kind: it.seen.kind(), Ref: it.ref}
		own := source.Extent{Entries: 1, Bytes: it.ref.Size, Depth: d.depth + 1}
		if it.below != nil {
			if err := it.below.fold(comparing, total); err != nil {
				return err
			}
			if d.weight += it.below.weight; !it.below.kept(comparing) {
				continue
			}
			entry.Ref, own.Bytes = it.below.ref, 0
		}
		if total.Add(own); total.Exceeded() != "" {
			return source.PastLimit(source.Join(d.path, it.name), total.Exceeded())
		}
		if n := len(tree); !changed && n < len(d.tree) && d.tree[n] == entry {
			tree = tree[:n+1]
			continue
		}
		if !changed {
			tree, changed = append(make(events.Tree, 0, len(tree)+len(d.items)-i), tree...), true
		}
		tree = append(tree, entry)
	}
	if changed || len(tree) != len(d.tree) {
		d.tree, d.ref = tree, events.RefTo(tree.Encode())
	}
	if d.ref.Size > events.MaxDocument {
		return source.PastLimit(d.path, source.NodeLimit)
	}
	if d.ref == d.pinned {
		d.pins = d.tree
	}
	return nil
}

// save stores the trees, each after those that it names.
func (d *directory) save(store source.Store) (err error) {
	d.each(func(dir *directory) {
		if _, found := store.Size(dir.ref.SHA256); found || err != nil {
			return
		}
		if _, err = store.Put(dir.tree.Encode()); err != nil {
			err = failure("store the listing of", dir.path, err)
		}
	})
	return err
}

const maxLeftOut = 100

// leftOut names what a capture did not select.
func (d *directory) leftOut() []string {
	var credentials, others []string
	var collect func(d *directory, named bool)
	collect = func(d *directory, named bool) {
		for i := range d.items {
			it := &d.items[i]
			entered := it.selected && it.below != nil
			kept := it.selected && (!entered || it.below.kept(false))
			if entered {
				collect(it.below, kept)
			}
			if kept || !named || it.seen == (status{}) || it.name == ".git" || d.depth == 0 && it.name == ".autocode" {
				continue
			}
			path := strings.ToValidUTF8(source.Join(d.path, it.name), "\ufffd")
			switch {
			case it.seen.kind() == events.Directory:
				others = append(others, path+"/")
			case it.traits&credential != 0:
				credentials = append(credentials, path)
			default:
				others = append(others, path)
			}
		}
	}
	collect(d, true)
	slices.Sort(credentials)
	slices.Sort(others)
	all := slices.Compact(slices.Concat(credentials, others))
	return slices.Clone(all[:min(len(all), maxLeftOut)])
}
