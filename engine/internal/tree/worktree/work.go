package worktree

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxWorkers bounds the buffers in memory, and how far neighbouring files drift apart in the store.
const maxWorkers = 4

// worker is what one goroutine keeps from file to file.
type worker struct {
	ctx context.Context
	cursor
	buffer []byte
}

// inParallel calls do for each index below count. Workers take runs of
// consecutive indexes, so that each stays in one directory and one block of the store.
func inParallel(ctx context.Context, top descriptor, count, run int, do func(w *worker, i int) error) error {
	var next atomic.Int64
	work := func(ctx context.Context) error {
		w := &worker{ctx: ctx, cursor: cursor{top: top}}
		defer w.leave(0)
		for start := 0; start < count; {
			start = int(next.Add(int64(run))) - run
			for i := start; i < min(start+run, count); i++ {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(w, i); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if count <= run {
		return work(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() error { return work(ctx) })
	}
	return group.Wait()
}

// meter reports the progress of one operation.
type meter struct {
	report func(files int, bytes int64)

	mu    sync.Mutex
	last  time.Time
	files int
	bytes int64
}

const reportEvery = 100 * time.Millisecond

func (m *meter) add(files int, bytes int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files, m.bytes = m.files+files, m.bytes+bytes
	if now := time.Now(); m.last.IsZero() {
		m.last = now
	} else if now.Sub(m.last) >= reportEvery {
		m.report(m.files, m.bytes)
		m.last = time.Now()
	}
}

// watched is a large file's stream, which can be cancelled and shows progress.
type watched struct {
	io.Reader
	ctx   context.Context
	meter *meter
	// uncounted keeps a file that is read twice from counting twice.
	uncounted int64
	// failed says that the stream gave an error, which is then no fault of whoever was reading it.
	failed bool
}

func (w *watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.Reader.Read(p)
	w.failed = w.failed || err != nil && !errors.Is(err, io.EOF)
	counted := min(int64(n), w.uncounted)
	w.uncounted -= counted
	w.meter.add(0, counted)
	return n, err
}
