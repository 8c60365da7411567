package history

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// validate holds trees to the format's rules and limits, which must come before walking a stranger's.
func (h *History) validate(trees ...events.Digest) error {
	if h.verified {
		return nil
	}
	if h.valid == nil {
		h.valid = source.NewInventory(h.store)
	}
	for _, tree := range trees {
		if tree.IsZero() {
			continue
		}
		if err := h.valid.Add(tree, func(string, events.TreeEntry) error { return nil }); err != nil {
			h.valid = nil
			return err
		}
	}
	return nil
}

// Files visits the files, links and empty directories at a point, in order.
func (h *History) Files(at Point, visit func(path string, entry events.TreeEntry) error) error {
	if err := h.validate(at.Source); err != nil {
		return err
	}
	return source.Walk(h.store, at.Source, func(path string, entry events.TreeEntry) error {
		if entry.Kind == events.Directory && entry.Ref.Size > 0 {
			return nil
		}
		return visit(path, entry)
	})
}

// File streams a file's exact bytes, or a link's target. The path is relative to the workspace.
func (h *History) File(ctx context.Context, at Point, name string) (io.ReadCloser, error) {
	entry, err := source.Lookup(h.store, at.Source, path.Clean(name))
	switch {
	case err != nil:
		return nil, err
	case entry.Kind == 0:
		return nil, fmt.Errorf("%q is not in the tree at %s; paths are relative to the workspace, and `autocode journal ls` lists them", name, at)
	case entry.Kind == events.Directory:
		return nil, fmt.Errorf("%q is a directory at %s", name, at)
	}
	// Damage is found before a byte of it is handed out.
	place := Place{Seq: at.Seq, Dispatch: at.Dispatch, Part: PartFile, Path: name}
	if err := VerifyAll(ctx, h.store, []Payload{{place, entry.Ref}}); err != nil {
		return nil, err
	}
	return h.store.Open(entry.Ref)
}

// Changes lists the files and links that differ between two points. If globs are given, only paths that match count.
func (h *History) Changes(from, to Point, globs ...string) ([]source.Change, error) {
	matching, err := source.NewGlobs(globs)
	if err == nil {
		err = h.validate(from.Source, to.Source)
	}
	if err != nil {
		return nil, err
	}
	changes, err := source.Diff(h.store, from.Source, to.Source)
	return slices.DeleteFunc(changes, func(change source.Change) bool {
		return !source.OfFile(change) || len(globs) > 0 && !matching.Match(change.Path)
	}), err
}

// WalkChanges visits what Changes would list, and holds none of it. The effort is that of [source.WalkDiff].
func (h *History) WalkChanges(ctx context.Context, from, to Point, globs []string, visit func(source.Change) error) (effort int64, err error) {
	if !slices.Equal(globs, h.sieved) {
		matching, err := source.NewGlobs(globs)
		if err != nil {
			return 0, err
		}
		h.sieve, h.sieved = source.NewSieve(matching), slices.Clone(globs)
	}
	if err := h.validate(from.Source, to.Source); err != nil {
		return 0, err
	}
	if len(globs) > 0 {
		return h.sieve.WalkDiff(ctx, h.store, from.Source, to.Source, visit)
	}
	return source.WalkDiff(h.store, from.Source, to.Source, func(change source.Change) error {
		if err := ctx.Err(); err != nil || !source.OfFile(change) {
			return err
		}
		return visit(change)
	})
}

// AgentSettings lists the files in a tree that configure or instruct a coding agent.
func (h *History) AgentSettings(tree events.Digest) (found []string, err error) {
	var settings []string
	for _, each := range agent.All() {
		settings = append(settings, each.ProjectSettings...)
	}
	err = h.Files(Point{Source: tree}, func(name string, entry events.TreeEntry) error {
		parts := strings.Split(strings.ToLower(name), "/")
		inFolder := slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(settings, part+"/") })
		if entry.IsFile() && (inFolder || slices.Contains(settings, parts[len(parts)-1])) {
			found = append(found, name)
		}
		return nil
	})
	return found, err
}

// VerifyTree hashes all that the tree at a point holds, so that damage is found before anything is written.
func (h *History) VerifyTree(ctx context.Context, at Point) error {
	listing := NewListing(h.store)
	listing.place = Place{Seq: at.Seq, Dispatch: at.Dispatch}
	if err := listing.tree(at.Source); err != nil {
		return err
	}
	return VerifyAll(ctx, h.store, listing.Payloads)
}
