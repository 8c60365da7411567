package engine

import (
	"context"
	"io"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tools/debug"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Point is a moment in a history: just after an event, or at a tool step inside a dispatch.
type Point = history.Point

// ReasonInterrupted and ReasonOpen are the reasons with which a session's turn ends if its agent has not finished it.
const (
	ReasonInterrupted = turnlog.ReasonInterrupted
	ReasonOpen        = turnlog.ReasonOpen
)

// Timeline returns every point in order. The caller must not change it.
func (h *History) Timeline() ([]Point, error) {
	return h.inner.Timeline()
}

// Locate finds a position: an event's number, a dispatch such as build#2 (its
// last event), a tool step such as build#2.7, or "end".
func (h *History) Locate(at string) (Point, error) {
	return h.inner.Locate(at)
}

// Before returns the point before one of the timeline's. The first is its own.
func (h *History) Before(point Point) Point { return h.inner.Before(point) }

// Since returns the point against which a point's changes are told: for a tool
// step the one before it, and for an event the event before it.
func (h *History) Since(point Point) Point { return h.inner.Since(point) }

// Describe is a point's text form: the event's, or the tool step's.
func (h *History) Describe(point Point) string { return h.inner.Describe(point) }

// Parts are what there is to read at a point. All points of one dispatch have the same, but for Call.
type Parts = history.Parts

// Parts gathers what there is to read at a point.
func (h *History) Parts(at Point) (Parts, error) {
	return h.inner.Parts(at)
}

// Change is one path that differs between two trees, with its Old and New entry. An absent one is zero.
type Change = source.Change

// DiffStat counts the lines that a change Added and Removed, unless the file is Binary.
type DiffStat = patch.Stat

// Files visits the files, links and empty directories at a point, in order.
func (h *History) Files(at Point, visit func(path string, entry events.TreeEntry) error) error {
	return h.inner.Files(at, visit)
}

// File streams a file's exact bytes, or a link's target. The path is relative to the workspace.
func (h *History) File(ctx context.Context, at Point, name string) (io.ReadCloser, error) {
	return h.inner.File(ctx, at, name)
}

// Changes lists the files and links that differ between two points. If globs are given, only paths that match count.
func (h *History) Changes(from, to Point, globs ...string) ([]Change, error) {
	return h.inner.Changes(from, to, globs...)
}

// WalkChanges visits what [History.Changes] would list, one at a time, until visit or the context ends it.
// The effort is about the bytes of trees that it handled. A tiny recording can differ in a million
// files at each step, so a caller that walks every step of a stranger's should bound the sum.
func (h *History) WalkChanges(ctx context.Context, from, to Point, globs []string, visit func(Change) error) (effort int64, err error) {
	return h.inner.WalkChanges(ctx, from, to, globs, visit)
}

// WalkRenames is like [History.WalkChanges], but gives a file that was renamed as one change, which has RenamedFrom.
func (h *History) WalkRenames(ctx context.Context, from, to Point, globs []string, visit func(Change) error) (effort int64, err error) {
	walk := func(each func(source.Change) error) (int64, error) {
		return h.inner.WalkChanges(ctx, from, to, globs, each)
	}
	return patch.WalkWithRenames(h.inner.Store(), walk, visit)
}

// FirstChangedLine returns the number, from 1, of the first line of the new version at which it differs from the old.
func (h *History) FirstChangedLine(change Change) (int, error) {
	edits, err := patch.Edits(h.inner.Store(), change)
	if len(edits) == 0 {
		return 1, err
	}
	return edits[0].ReplStart + 1, nil
}

// Workspace is the folder in which a saved run or session works. It is empty for a recording.
func (h *History) Workspace() string { return h.inner.Workspace }

// Patch writes a change as `git apply` accepts it, in exact bytes.
func (h *History) Patch(w io.Writer, change Change) (DiffStat, error) {
	return patch.WriteChange(w, h.inner.Store(), change)
}

// Converted returns those of the changes' paths that the .gitattributes at a point have Git convert, as Git LFS
// does. Inside a repository, `git apply` may reject their parts of a patch.
func (h *History) Converted(from Point, changes []Change) ([]string, error) {
	return patch.Converted(h.inner.Store(), from.Source, changes)
}

// Preview is like Patch, but gives a binary or huge file one line.
func (h *History) Preview(w io.Writer, change Change) (DiffStat, error) {
	return patch.PreviewChange(w, h.inner.Store(), change)
}

// Checkout writes the tree at a point into a directory that is absent or empty.
func (h *History) Checkout(ctx context.Context, at Point, dir string, observer Observer) error {
	return debug.Checkout(ctx, h.inner, at, dir, observer)
}
