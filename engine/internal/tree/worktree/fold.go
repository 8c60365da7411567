package worktree

import (
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// tree returns the entries as they were last folded. It matches ref unless that is zero.
func (d *directory) tree() events.Tree {
	tree := make(events.Tree, 0, len(d.items))
	for i := range d.items {
		if it := &d.items[i]; it.folded != 0 {
			tree = append(tree, d.entry(it))
		}
	}
	return tree
}

func (d *directory) entry(it *item) events.TreeEntry {
	return events.TreeEntry{Name: d.name(it), Kind: it.folded, Ref: it.ref}
}

// kept reports whether a folded directory is part of the source.
func (d *directory) kept(comparing bool) bool {
	if comparing {
		return d.ref != source.EmptyRef || !d.pinned.IsZero()
	}
	return d.ref != source.EmptyRef || d.pinned == source.EmptyRef || !d.inherited.hide()
}

// fold works out the digests from the items upwards. It hashes only the directories that changed.
func (d *directory) fold(comparing bool, total *source.Extent) error {
	weight := int64(len(d.items))
	for i := range d.items {
		it := &d.items[i]
		kind, ref := it.seen.kind(), it.ref
		own := source.Extent{Entries: 1, Bytes: ref.Size, Depth: d.depth + 1}
		if !it.selected {
			kind = 0
		} else if below := d.below(it); below != nil {
			if err := below.fold(comparing, total); err != nil {
				return err
			}
			weight, ref, own.Bytes = weight+below.weight, below.ref, 0
			if !below.kept(comparing) {
				kind = 0
			}
		}
		if kind != it.folded || ref != it.ref {
			it.folded, it.ref = kind, ref
			d.changed()
		}
		if kind == 0 {
			continue
		}
		if total.Add(own); total.Exceeded() != "" {
			return source.PastLimit(d.pathOf(it), total.Exceeded())
		}
	}
	if d.weight = weight; d.ref.IsZero() {
		d.ref, d.dirty = events.RefTo(d.tree().Encode()), true
	}
	if d.ref.Size > events.MaxDocument {
		return source.PastLimit(d.path, source.NodeLimit)
	}
	return nil
}

// addDiffering adds the trees of d and the directories below it, as far as they differ from the pinned source.
func (d *directory) addDiffering(trees map[events.Ref]events.Tree) {
	if d.ref == d.pinned {
		return
	}
	trees[d.ref] = d.tree()
	for i := range d.items {
		if it := &d.items[i]; it.folded == events.Directory {
			d.below(it).addDiffering(trees)
		}
	}
}

// storeTrees stores the directories that the store lacks, each after those that it names.
func (w *Worktree) storeTrees(d *directory) error {
	if d.ref == d.pinned && w.trustsPrevious {
		return nil
	}
	for i := range d.items {
		if it := &d.items[i]; it.folded == events.Directory {
			if err := w.storeTrees(d.below(it)); err != nil {
				return err
			}
		}
	}
	if _, found := w.store.Size(d.ref.SHA256); found {
		return nil
	}
	if _, err := w.store.PutVersion(d.tree().Encode(), d.pinned); err != nil {
		return failure("store the listing of", d.path, err)
	}
	return nil
}
