package journal

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
)

// A runFile is a saved run's payloads.pack. It stays open, and so outlives its name.
type runFile struct {
	path string
	// current is nil while the run has no pack.
	current atomic.Pointer[os.File]
	deltas  atomic.Bool
	breaker

	// mu is held for the whole of an append.
	mu sync.Mutex
	// end is where the last indexed block ends, even if the file has lost it.
	end   int64
	dirty bool
	// denied says why the file could be opened only for reading.
	denied error
	// retired are the files that restore replaced, which a reader may still be using.
	retired []*os.File
}

// openPack opens the pack of a saved run. If there is none, every payload is lost.
func openPack(dir string, blocks []block.Block) (*Pack, *runFile, error) {
	f := &runFile{path: filepath.Join(dir, packName)}
	for _, b := range blocks {
		f.end = max(f.end, b.End())
	}
	file, err := disk.Open(f.path, os.O_RDWR)
	if err != nil && !disk.Absent(err) {
		f.denied = err
		if file, err = disk.Open(f.path, os.O_RDONLY); err != nil {
			return nil, nil, err
		}
	}
	var size int64
	if file != nil {
		layout, err := block.LayoutOf(file)
		if err == nil {
			size, err = file.Seek(0, io.SeekEnd)
		}
		if err != nil {
			return nil, nil, errors.Join(err, file.Close())
		}
		f.deltas.Store(layout == block.Deltas)
	}
	f.current.Store(file)
	p := newPack(f, size, blocks)
	p.file = f
	return p, f, nil
}

func (f *runFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if file := f.current.Load(); file != nil {
		return file.ReadAt(buffer, offset)
	}
	return 0, io.EOF
}

// A breaker ends all writing. After a failed sync the kernel may have dropped the bytes, and would let the next sync succeed.
type breaker struct{ cause atomic.Pointer[error] }

func (b *breaker) fail(cause error) error {
	b.cause.CompareAndSwap(nil, &cause)
	return cause
}

func (b *breaker) failure() error {
	if cause := b.cause.Load(); cause != nil {
		return fmt.Errorf("the run can take no more until it is opened again: %w", *cause)
	}
	return nil
}

func (f *runFile) prepare() error { return f.failure() }

func (f *runFile) blockSize() int { return block.FastFrame }

func (f *runFile) layout() *block.Layout {
	if f.deltas.Load() {
		return block.Deltas
	}
	return block.Plain
}

// allowDeltas gives the file the signature of a pack that has them.
func (f *runFile) allowDeltas() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.deltas.Swap(true) {
		return nil
	}
	return f.replace()
}

// append goes after whatever is in the file, be that a torn block or another process's, so nothing is overwritten.
func (f *runFile) append(layout *block.Layout, count int, fill block.Fill) (block.Block, io.ReaderAt, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := errors.Join(f.failure(), f.denied); err != nil {
		return block.Block{}, nil, err
	}
	if f.current.Load() == nil {
		if err := f.replace(); err != nil {
			return block.Block{}, nil, err
		}
	}
	file := f.current.Load()
	if err := disk.Lock(file, true); err != nil {
		return block.Block{}, nil, err
	}
	defer disk.Unlock(file)
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return block.Block{}, nil, err
	}
	b, err := layout.Write(file, max(size, f.end), count, fill)
	if err != nil {
		_ = file.Truncate(size) // Only frees space: no index will name these bytes.
		return block.Block{}, nil, err
	}
	f.end, f.dirty = b.End(), true
	return b, f, nil
}

func (f *runFile) sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.failure(); err != nil || !f.dirty {
		return err
	}
	if err := disk.Sync(f.current.Load()); err != nil {
		return f.fail(err)
	}
	f.dirty = false
	return nil
}

// intact and restore take nil for the file of a run in a store, which has none.
func (f *runFile) intact() bool {
	if f == nil {
		return true
	}
	file := f.current.Load()
	return file == nil || disk.IsAt(file, f.path)
}

// restore makes sure that the path names a file with the pack's bytes.
func (f *runFile) restore() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current.Load() != nil && f.intact() {
		return nil
	}
	return f.replace()
}

func (f *runFile) replace() error {
	rest := io.NewSectionReader(f, block.SignatureSize, math.MaxInt64/2)
	file, err := disk.Replace(f.path, 0o600, disk.Copy(io.MultiReader(strings.NewReader(f.layout().Signature), rest)))
	if err != nil {
		return err
	}
	if old := f.current.Swap(file); old != nil {
		f.retired = append(f.retired, old)
	}
	f.denied = nil
	if err := disk.SyncDir(filepath.Dir(f.path)); err != nil {
		return f.fail(err)
	}
	return nil
}

func (f *runFile) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.fail(os.ErrClosed)
	return closeAll(append(f.retired, f.current.Load())...)
}

// closeAll skips files that are nil or already closed.
func closeAll(files ...*os.File) (failures error) {
	for _, file := range files {
		if file == nil {
			continue
		}
		if err := file.Close(); !errors.Is(err, os.ErrClosed) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
