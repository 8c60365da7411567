package blame

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A change is what one call did to one path. A zero version is a file that is absent.
type change struct {
	path     string
	order    events.Order
	from, to events.Ref
	author   Author
}

// A reader finds versions of files in the turns' trees.
type reader struct {
	ctx   context.Context
	turns []catalog.Turn
	// open holds the runs that had to be opened. Most sessions share one store, so the latest is asked first.
	open   map[string]*history.History
	latest source.Payloads
}

func (r *reader) close() {
	for _, saved := range r.open {
		saved.Close()
	}
}

// storeOf returns a store that has one of a turn's payloads.
func (r *reader) storeOf(turn *catalog.Turn, payload events.Digest) (source.Payloads, error) {
	if r.latest != nil {
		if _, has := r.latest.Size(payload); has {
			return r.latest, r.ctx.Err()
		}
	}
	if r.open[turn.Dir] == nil {
		saved, err := history.Open(turn.Dir)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", turn.Name, err)
		}
		r.open[turn.Dir] = saved
	}
	r.latest = r.open[turn.Dir].Store()
	return r.latest, r.ctx.Err()
}

// version returns a path's content in a tree. One that is too large to compare counts as absent.
func (r *reader) version(turn *catalog.Turn, tree events.Digest, path string) (events.Ref, error) {
	store, err := r.storeOf(turn, tree)
	if err != nil {
		return events.Ref{}, err
	}
	entry, err := source.Lookup(store, tree, path)
	if err != nil || !entry.IsFile() || entry.Ref.Size > maxSize {
		return events.Ref{}, err
	}
	return entry.Ref, nil
}

func (r *reader) content(turn *catalog.Turn, version events.Ref) ([]byte, error) {
	if version.IsZero() {
		return nil, nil
	}
	store, err := r.storeOf(turn, version.SHA256)
	if err != nil {
		return nil, err
	}
	return store.Read(version)
}

// oldest returns the first turn in this worktree, or nil.
func (r *reader) oldest() *catalog.Turn {
	for n, turn := range slices.Backward(r.turns) {
		if turn.Here {
			return &r.turns[n]
		}
	}
	return nil
}

// changesOf lists the changes of some paths in the order in which they were made. Within a call, a deletion comes first.
func (r *reader) changesOf(paths []string) (changes []change, err error) {
	for n := range slices.Backward(r.turns) {
		turn := &r.turns[n]
		for _, call := range turn.Work() {
			first := len(changes)
			for _, path := range paths {
				if !slices.Contains(call.Paths, path) {
					continue
				}
				made := change{path: path, order: max(call.Order, turn.Order), author: Author{Agent, turn, turn.PositionOf(call), slices.Contains(call.Doubtful, path)}}
				if made.from, err = r.version(turn, call.From, path); err == nil {
					made.to, err = r.version(turn, call.To, path)
				}
				if err != nil {
					return nil, err
				} else if made.to.IsZero() {
					changes = slices.Insert(changes, first, made)
				} else {
					changes = append(changes, made)
				}
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.order, b.order) })
	return changes, nil
}

// names returns a file's path and those that it had before: the paths that turns have changed, that are
// gone now, and whose last version has half its lines in common with the file, or with another of those.
func (r *reader) names(workspace, path string, content []byte) ([]string, error) {
	const mostGone = 200
	var gone []string
	asked := map[string]bool{path: true}
	for _, turn := range r.turns {
		for _, other := range turn.Paths {
			if !asked[other] && len(gone) < mostGone && !fsutil.Exists(filepath.Join(workspace, other)) {
				gone = append(gone, other)
			}
			asked[other] = true
		}
	}
	if len(gone) == 0 {
		return []string{path}, nil
	}
	changes, err := r.changesOf(append(gone, path))
	if err != nil {
		return nil, err
	}
	first, last := map[string]change{}, map[string]change{}
	for _, each := range changes {
		if _, known := first[each.path]; !known {
			first[each.path] = each
		}
		last[each.path] = each
	}
	paths, likes, ends := []string{path}, []lineSet{linesOf(content)}, map[string]lineSet{}
	for n := 0; n < len(paths); n++ {
		if start, changed := first[paths[n]]; changed {
			content, err := r.content(start.author.Turn, cmp.Or(start.from, start.to))
			if err != nil {
				return nil, err
			}
			likes = append(likes, linesOf(content))
		}
		for _, other := range gone {
			if end, changed := last[other]; changed && ends[other] == nil {
				content, err := r.content(end.author.Turn, cmp.Or(end.to, end.from))
				if err != nil {
					return nil, err
				}
				ends[other] = linesOf(content)
			}
			if !slices.Contains(paths, other) && slices.ContainsFunc(likes, ends[other].resembles) {
				paths = append(paths, other)
			}
		}
		likes = nil
	}
	return paths, nil
}

// A lineSet holds the hashes of a file's distinct lines.
type lineSet map[uint32]bool

func linesOf(content []byte) lineSet {
	lines := lineSet{}
	for line := range bytes.Lines(content) {
		if key := withoutSpace(line); key != "" {
			lines[crc32.ChecksumIEEE([]byte(key))] = true
		}
	}
	return lines
}

func (s lineSet) resembles(other lineSet) bool {
	shared := 0
	for line := range s {
		if other[line] {
			shared++
		}
	}
	return shared > 0 && 2*shared >= max(len(s), len(other))
}

func withoutSpace(line []byte) string { return string(bytes.Join(bytes.Fields(line), nil)) }
