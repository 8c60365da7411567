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
	for _, path := range paths {
		path, isDir := strings.CutSuffix(path, "/")
		dir, name := source.Split(path)
		w.keptOut.add(dir, pathName{name, isDir})
	}
}

// Ignored returns, in order, every path that the last Capture ignored, and
// those that are kept out even if they are gone. A directory ends in a slash
// and stands for all that is in it. Names keep their bytes, which need not be UTF-8.
func (w *Worktree) Ignored() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var paths []string
	for dir, names := range w.keptOut {
		for name := range names {
			paths = append(paths, name.in(dir))
		}
	}
	slices.Sort(paths)
	// What lies in a directory sorts right after it.
	outermost := paths[:0]
	for _, path := range paths {
		if n := len(outermost); n == 0 || !strings.HasSuffix(outermost[n-1], "/") || !strings.HasPrefix(path, outermost[n-1]) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

// pathSet holds paths by their directory, so that a scan asks once for most directories and builds no path.
type pathSet map[string]map[pathName]bool

// pathName is the last name of a path. A file and a directory of one name are different paths.
type pathName struct {
	name  string
	isDir bool
}

func (n pathName) in(dir string) string {
	if n.isDir {
		return source.Join(dir, n.name) + "/"
	}
	return source.Join(dir, n.name)
}

func (s pathSet) add(dir string, name pathName) {
	if s[dir] == nil {
		s[dir] = map[pathName]bool{}
	}
	s[dir][name] = true
}

// noteOmissions goes over a finished capture for LeftOut and Ignored.
func (w *Worktree) noteOmissions() {
	if !w.sticky {
		clear(w.keptOut)
	}
	var credentials, others []source.Omitted
	w.unusual = nil
	// An omission is named only at its top, which is in a directory that is part of the source.
	var visit func(d *directory, inSource bool)
	visit = func(d *directory, inSource bool) {
		for i := range d.items {
			it := &d.items[i]
			name := pathName{d.name(it), it.seen.isDir()}
			if below := d.below(it); below != nil {
				visit(below, it.folded != 0)
			}
			if d.hasUnusualMode(it) {
				unusual := source.Permissions{Path: d.pathOf(it), Mode: d.modeOf(it)}
				if !name.isDir {
					unusual.Content = it.ref
				}
				w.unusual = append(w.unusual, unusual)
			}
			if it.folded != 0 && !name.isDir || it.seen == (status{}) || name.name == ".git" || d.depth == 0 && name.name == ".autocode" {
				continue
			}
			if it.verdict&(ignored|included|forbidden) == ignored && d.inherited&ignored == 0 {
				w.keptOut.add(d.path, name)
			}
			if it.folded != 0 || !inSource {
				continue
			}
			switch omitted := (source.Omitted{Path: name.in(d.path), Credential: it.verdict&credential != 0, Excluded: it.verdict&excluded != 0}); {
			case slices.Contains(w.outputs, omitted.Path):
			case omitted.Credential:
				credentials = append(credentials, omitted)
			default:
				others = append(others, omitted)
			}
		}
		for name := range w.keptOut[d.path] {
			if it := d.item(name.name); it != nil && !name.isDir && it.selected && !it.seen.isDir() {
				delete(w.keptOut[d.path], name)
			}
		}
	}
	visit(w.top, true)
	byPath := func(a, b source.Omitted) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(credentials, byPath)
	slices.SortFunc(others, byPath)
	w.leftOut = slices.Concat(credentials, others)
}
