package catalog

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/credit"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// editsFile, in a run's folder, is a cache of its [edits].
const editsFile = "summary-edits"

// edits holds what each of a run's calls changed, by the two trees of the call.
type edits map[string][]credit.Edit

func editsKey(call history.Call) string { return call.From.Short() + call.To.Short() }

// An editReader describes the calls of many runs. It is safe for concurrent use, and the caller owes a close.
type editReader struct {
	format func() (events.ObjectFormat, error)
	// packs are those that the sessions and the imports share. Asking them spares each run's journal, and expands each block once.
	packs func() []*journal.Store
	used  atomic.Bool
}

func (c Catalog) newEditReader(ctx context.Context) *editReader {
	r := &editReader{format: sync.OnceValues(func() (events.ObjectFormat, error) {
		if !git.IsRepository(c.workspace) {
			return events.ObjectFormatSHA1, nil
		}
		return git.ObjectFormat(ctx, c.workspace)
	})}
	r.packs = sync.OnceValue(func() (stores []*journal.Store) {
		if r.used.Store(true); c.recorded == nil || c.recorded.Store() == "" {
			return nil
		}
		for _, dir := range []string{c.recorded.Store(), filepath.Join(c.recorded.Store(), rundir.ImportsFolder)} {
			if !fsutil.Exists(dir) {
				continue
			} else if store, err := journal.OpenStore(dir); err == nil {
				stores = append(stores, store)
			}
		}
		return stores
	})
	return r
}

func (r *editReader) close() {
	if r.used.Load() {
		for _, store := range r.packs() {
			store.Close()
		}
	}
}

// of describes the calls of one run's turns. It reads the trees of only those that it has not seen before.
func (r *editReader) of(ctx context.Context, dir string, turns []Turn) (edits, error) {
	var cached edits
	sealed.LoadCache(filepath.Join(dir, editsFile), &cached)
	found, unread := edits{}, []history.Call{}
	for _, turn := range turns {
		for _, call := range turn.Work() {
			if key := editsKey(call); cached[key] != nil {
				found[key] = cached[key]
			} else if len(call.Paths) > 0 {
				unread = append(unread, call)
			}
		}
	}
	if len(unread) == 0 {
		return found, nil
	}
	format, err := r.format()
	if err != nil {
		return nil, err
	}
	store, done, err := r.storeOf(dir, unread)
	if err != nil {
		return nil, err
	}
	defer done()
	for _, call := range unread {
		if found[editsKey(call)], err = editsBetween(ctx, store, format, call.From, call.To, call.Paths); err != nil {
			return nil, err
		}
	}
	_ = sealed.SaveCache(filepath.Join(dir, editsFile), found) // A store that cannot be written is only slower to read.
	return found, nil
}

// storeOf returns a store with the trees of some of a run's calls.
func (r *editReader) storeOf(dir string, calls []history.Call) (store source.Payloads, done func(), err error) {
	for _, shared := range r.packs() {
		lacks := func(call history.Call) bool {
			_, hasFrom := shared.Pack().Size(call.From)
			_, hasTo := shared.Pack().Size(call.To)
			return !hasFrom || !hasTo
		}
		if !slices.ContainsFunc(calls, lacks) {
			return shared.Pack(), func() {}, nil
		}
	}
	saved, err := history.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	return saved.Store(), func() { saved.Close() }, nil
}

// editsBetween describes how two trees differ in some paths, which are sorted, or in all if there are none.
func editsBetween(ctx context.Context, store source.Payloads, format events.ObjectFormat, from, to events.Digest, paths []string) (found []credit.Edit, err error) {
	_, err = source.WalkDiff(store, from, to, func(change source.Change) error {
		if _, wanted := slices.BinarySearch(paths, change.Path); !source.OfFile(change) || !wanted && len(paths) > 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		edit, err := credit.OfChange(store, format, change)
		found = append(found, edit)
		return err
	})
	return found, err
}
