package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/patch"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/engine/internal/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Change is one path that differs between two trees, with its Old and New entry. An absent one is zero.
type Change = source.Change

// DiffStat counts the lines that a change Added and Removed, unless the file is Binary.
type DiffStat = patch.Stat

// validate holds trees to the format's rules and limits, which must come before walking a stranger's.
func (h *History) validate(trees ...events.Digest) error {
	if h.verified {
		return nil
	}
	if h.valid == nil {
		h.valid = source.NewInventory(h.pack)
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
	return source.Walk(h.pack, at.Source, func(path string, entry events.TreeEntry) error {
		if entry.Kind == events.Directory && entry.Ref.Size > 0 {
			return nil
		}
		return visit(path, entry)
	})
}

// File streams a file's exact bytes, or a link's target. The path is relative to the workspace.
func (h *History) File(ctx context.Context, at Point, name string) (io.ReadCloser, error) {
	entry, err := source.Lookup(h.pack, at.Source, path.Clean(name))
	switch {
	case err != nil:
		return nil, err
	case entry.Kind == 0:
		return nil, fmt.Errorf("%q is not in the tree at %s; paths are relative to the workspace, and `autocode journal ls` lists them", name, at)
	case entry.Kind == events.Directory:
		return nil, fmt.Errorf("%q is a directory at %s", name, at)
	}
	// Damage is found before a byte of it is handed out.
	place := Place{Seq: at.Seq, Dispatch: at.Dispatch, Part: partFile, Path: name}
	if err := verify(ctx, h.pack, []namedPayload{{place, entry.Ref}}); err != nil {
		return nil, err
	}
	return h.pack.Open(entry.Ref)
}

// Changes lists the files and links that differ between two points. If globs are given, only paths that match count.
func (h *History) Changes(from, to Point, globs ...string) ([]Change, error) {
	wanted, err := source.NewGlobs(globs)
	if err != nil {
		return nil, err
	}
	if err := h.validate(from.Source, to.Source); err != nil {
		return nil, err
	}
	changes, err := source.Diff(h.pack, from.Source, to.Source)
	return slices.DeleteFunc(changes, func(change Change) bool {
		return !isFile(change.Old) && !isFile(change.New) || len(globs) > 0 && !wanted.Match(change.Path)
	}), err
}

func isFile(entry events.TreeEntry) bool { return entry.Kind != 0 && entry.Kind != events.Directory }

// Patch writes a change as `git apply` accepts it, in exact bytes.
func (h *History) Patch(w io.Writer, change Change) (DiffStat, error) {
	return patch.Write(w, h.pack, change.Path, change.Old, change.New)
}

// Preview is like Patch, but gives a binary or huge file one line.
func (h *History) Preview(w io.Writer, change Change) (DiffStat, error) {
	return patch.Preview(w, h.pack, change.Path, change.Old, change.New)
}

// Checkout writes the tree at a point into a directory that is absent or empty.
func (h *History) Checkout(ctx context.Context, at Point, dir string, observer Observer) error {
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 || exists(dir) && err != nil && !errors.Is(err, fs.ErrPermission) {
		return refusal.New(refusal.Destination, "%s is not an empty directory.", dir)
	}
	if err := h.Outside(dir); err != nil {
		return err
	}
	census := newCensus(h.pack)
	census.place = Place{Seq: at.Seq, Dispatch: at.Dispatch}
	if err := census.tree(at.Source); err != nil {
		return err
	}
	if err := verify(ctx, h.pack, census.list); err != nil {
		return err
	}
	changes, err := source.Diff(h.pack, events.Digest{}, at.Source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	tree, err := worktree.Open(dir, h.pack, worktree.Selection{IgnoreGit: true})
	if err != nil {
		return err
	}
	tree.OnProgress(observer.progress("restoring"))
	return errors.Join(tree.Apply(ctx, changes), tree.Close())
}

// agentSettings lists the files in a tree that configure or instruct a coding agent.
func (h *History) agentSettings(tree events.Digest) (found []string, err error) {
	folders := []string{".claude", ".codex", ".opencode", ".agents"}
	files := []string{".mcp.json", "opencode.json", "opencode.jsonc", "claude.md", "claude.local.md", "agents.md", "agents.override.md"}
	err = h.Files(Point{Source: tree}, func(name string, entry events.TreeEntry) error {
		parts := strings.Split(strings.ToLower(name), "/")
		inFolder := slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(folders, part) })
		if isFile(entry) && (inFolder || slices.Contains(files, parts[len(parts)-1])) {
			found = append(found, name)
		}
		return nil
	})
	return found, err
}
