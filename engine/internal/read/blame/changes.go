package blame

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A change is what one call did to one path. A zero version is a file that is absent.
type change struct {
	path     string
	place    int
	from, to events.Ref
	author   Author
}

// A call is one that changed files. Its place counts them in the order in which they were made.
type call struct {
	turn     *catalog.Turn
	position history.Position
	order    events.Order
	place    int
	from, to events.Digest
	// doubtful is sorted.
	paths, doubtful []string
}

// A Reader blames any number of a workspace's files, and shares the work that they have in common.
type Reader struct {
	ctx       context.Context
	turns     []catalog.Turn
	workspace string
	// calls holds those that changed each path, oldest first.
	calls map[string][]*call
	gone  goneFiles
	// open holds the runs that had to be opened. Most sessions share one store, so the latest is asked first.
	open   map[string]*history.History
	latest source.Payloads
}

// NewReader takes all the turns that there are, newest first. The caller closes it.
func NewReader(ctx context.Context, turns []catalog.Turn, workspace string) *Reader {
	var calls []*call
	for n := range slices.Backward(turns) {
		turn := &turns[n]
		for _, each := range turn.Work() {
			made := &call{turn: turn, position: turn.PositionOf(each), order: max(each.Order, turn.Order), from: each.From, to: each.To, paths: each.Paths}
			made.doubtful = slices.Sorted(slices.Values(each.Doubtful))
			calls = append(calls, made)
		}
	}
	slices.SortStableFunc(calls, func(a, b *call) int { return cmp.Compare(a.order, b.order) })
	r := &Reader{ctx: ctx, turns: turns, workspace: workspace, calls: map[string][]*call{}, open: map[string]*history.History{}}
	for n, each := range calls {
		each.place = n
		for _, path := range each.paths {
			r.calls[path] = append(r.calls[path], each)
		}
	}
	r.findGone(calls)
	return r
}

// Close releases the runs that it has opened.
func (r *Reader) Close() {
	for _, saved := range r.open {
		saved.Close()
	}
}

// storeOf returns a store that has one of a turn's payloads.
func (r *Reader) storeOf(turn *catalog.Turn, payload events.Digest) (source.Payloads, error) {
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
func (r *Reader) version(turn *catalog.Turn, tree events.Digest, path string) (events.Ref, error) {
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

func (r *Reader) content(turn *catalog.Turn, version events.Ref) ([]byte, error) {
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
func (r *Reader) oldest() *catalog.Turn {
	for n, turn := range slices.Backward(r.turns) {
		if turn.Here {
			return &r.turns[n]
		}
	}
	return nil
}

// changesOf lists the changes of some paths in the order in which they were made. Within a call, a deletion comes first.
func (r *Reader) changesOf(paths []string) ([]change, error) {
	var deletions, others []change
	for _, path := range paths {
		for _, call := range r.calls[path] {
			made, err := r.changeBy(call, path)
			if err != nil {
				return nil, err
			}
			if made.to.IsZero() {
				deletions = append(deletions, made)
			} else {
				others = append(others, made)
			}
		}
	}
	slices.Reverse(deletions) // The last of a call's is the one that it renamed, and the first path is the likeliest.
	changes := slices.Concat(deletions, others)
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.place, b.place) })
	return changes, nil
}

func (r *Reader) changeBy(call *call, path string) (made change, err error) {
	_, doubtful := slices.BinarySearch(call.doubtful, path)
	made = change{path: path, place: call.place, author: Author{Agent, call.turn, call.position, doubtful}}
	if made.from, err = r.version(call.turn, call.from, path); err == nil {
		made.to, err = r.version(call.turn, call.to, path)
	}
	return made, err
}
