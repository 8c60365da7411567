package worktree

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
)

const maxLeftOut = 100

// LeftOut returns at most 100 paths that the last Capture did not select, in
// valid UTF-8: the credential files in order, then the others in order.
// Directories end in a slash. Our own outputs are not among them.
func (w *Worktree) LeftOut() (paths []string) {
	for _, omitted := range w.Omitted() {
		if paths = append(paths, strings.ToValidUTF8(omitted.Path, "\ufffd")); len(paths) == maxLeftOut {
			break
		}
	}
	return slices.Compact(paths)
}

// Omitted is all of what LeftOut lists the start of. The caller must not change it.
func (w *Worktree) Omitted() []source.Omitted {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.leftOut
}

// UnusualPermissions lists what the last Capture found with another mode than its directory implies. The caller must not change it.
func (w *Worktree) UnusualPermissions() []source.Permissions {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unusual
}

// KeepOut makes what was ignored once stay out, whatever becomes of the
// patterns, until Git tracks it or Include names it. The paths are what Ignored
// returned earlier in the same run, and are nil at its start. From now on, each
// Capture adds to them.
func (w *Worktree) KeepOut(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sticky = true
	w.keptOut = w.keptOut.with(paths)
}

// Ignored returns, in order, every path that the last Capture ignored, and
// those that are kept out even if they are gone. A directory ends in a slash
// and stands for all that is in it. Names keep their bytes, which need not be UTF-8. The caller must not change it.
func (w *Worktree) Ignored() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.keptOut
}

// omissions gathers what a finished capture has left out.
type omissions struct {
	*Worktree
	credentials, others []source.Omitted
	// newlyIgnored are to be kept out from now on, and nowSource no longer.
	newlyIgnored []string
	nowSource    map[string]bool
}

// noteOmissions goes over a finished capture for LeftOut and Ignored.
func (w *Worktree) noteOmissions() {
	if w.unusual = nil; !w.sticky {
		w.keptOut = nil
	}
	found := omissions{Worktree: w, others: make([]source.Omitted, 0, len(w.keptOut)), nowSource: map[string]bool{}}
	found.visit(w.top, true)
	w.keptOut = w.keptOut.without(found.nowSource).with(found.newlyIgnored)
	byPath := func(a, b source.Omitted) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(found.credentials, byPath)
	slices.SortFunc(found.others, byPath)
	w.leftOut = slices.Insert(found.others, 0, found.credentials...)
}

// visit names an omission only at its top, which is in a directory that is part of the source.
func (o *omissions) visit(d *directory, inSource bool) {
	for i := range d.items {
		it := &d.items[i]
		name, isDir := d.name(it), it.seen.isDir()
		if below := d.below(it); below != nil {
			o.visit(below, it.folded != 0)
		}
		if d.hasUnusualMode(it) {
			unusual := source.Permissions{Path: d.pathOf(it), Mode: d.modeOf(it)}
			if !isDir {
				unusual.Content = it.ref
			}
			o.unusual = append(o.unusual, unusual)
		}
		selectedFile := it.selected && !isDir
		if selectedFile && it.verdict&keptOut != 0 {
			o.nowSource[d.pathOf(it)] = true
		}
		if it.folded != 0 && !isDir || it.seen == (status{}) || name == ".git" || d.depth == 0 && name == ".autocode" {
			continue
		}
		if it.verdict&(ignored|included|forbidden|keptOut) == ignored && d.inherited&ignored == 0 && !selectedFile {
			o.newlyIgnored = append(o.newlyIgnored, d.markedPathOf(it))
		}
		if it.folded != 0 || !inSource {
			continue
		}
		switch omitted := (source.Omitted{Path: d.markedPathOf(it), Credential: it.verdict&credential != 0, Excluded: it.verdict&excluded != 0}); {
		case slices.Contains(o.outputs, omitted.Path):
		case omitted.Credential:
			o.credentials = append(o.credentials, omitted)
		default:
			o.others = append(o.others, omitted)
		}
	}
}
