package journal

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/journal/internal/shared"
)

// The lock files of a store. They stay empty.
const (
	// holdName is locked shared by every writer, and alone by a compaction as it ends.
	holdName = "hold.lock"
	// gateName is passed on the way to a hold. A compaction shuts it, so that writers who overlap cannot keep it out for ever.
	gateName = "gate.lock"
	// upkeepName is locked by whoever compacts, or writes the index.
	upkeepName = "upkeep.lock"
)

// storeBlock is small because a hook expands a block for each earlier version that it reads.
const storeBlock = 32 << 10

var errStoreReplaced = errors.New("the store's files were deleted or replaced while it was open")

// A storeFile follows a store's pack from one compaction to the next, and tells a [Pack] of its blocks.
type storeFile struct {
	dir, name string
	pack      *Pack
	breaker
	// held is set while current cannot be replaced.
	held atomic.Bool

	// mu is held shared while current is in use, so that no block of an old file is indexed after a change.
	mu sync.RWMutex
	// current is nil until the file is needed, and while there is none.
	current *shared.Pack
	// retired are the files that compaction replaced, which a reader may still be using.
	retired []*shared.Pack
	hold    *os.File
	closed  bool
}

func (f *storeFile) layout() *block.Layout { return block.Deltas }

func (f *storeFile) blockSize() int { return storeBlock }

// lock opens one of the lock files and locks it. Closing the file unlocks it.
func (f *storeFile) lock(name string, take func(*os.File) error) (*os.File, error) {
	path := filepath.Join(f.dir, name)
	file, err := disk.Open(path, os.O_RDWR)
	if os.IsNotExist(err) {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, err
	}
	if err := take(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// prepare takes the hold, and then looks at the store again, since a compaction may have come first.
func (f *storeFile) prepare() error {
	if err := f.failure(); err != nil || f.held.Load() {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held.Load() {
		return nil
	}
	share := func(file *os.File) error { return disk.Lock(file, false) }
	gate, err := f.lock(gateName, share)
	if err != nil {
		return err
	}
	hold, err := f.lock(holdName, share)
	_ = gate.Close()
	if err == nil {
		err = f.reopen(true)
	}
	if err != nil {
		return errors.Join(err, closeAll(hold))
	}
	f.hold = hold
	f.held.Store(true)
	return nil
}

// release gives up the hold. The caller keeps puts away.
func (f *storeFile) release() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held.Store(false)
	return closeAll(f.hold)
}

// reopen makes current the file that is at the path now, and reads its tail. The caller holds mu.
func (f *storeFile) reopen(create bool) error {
	if f.closed {
		return os.ErrClosed
	}
	if f.current == nil || !f.held.Load() && !f.current.Current() {
		next, err := shared.Open(filepath.Join(f.dir, f.name), create, f.pack.index)
		if disk.Absent(err) && !create {
			return nil
		} else if err != nil {
			return err
		}
		if f.current != nil {
			f.retired = append(f.retired, f.current)
			f.pack.reset()
		}
		f.current = next
	}
	return f.current.Refresh()
}

func (f *storeFile) refresh() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reopen(false)
}

func (f *storeFile) find(d events.Digest) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.current == nil {
		return nil
	}
	return f.current.Find(d)
}

// writing returns the file to a caller who has the hold.
func (f *storeFile) writing() *shared.Pack {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.current
}

func (f *storeFile) append(_ *block.Layout, count int, fill block.Fill) (block.Block, io.ReaderAt, error) {
	if err := f.failure(); err != nil {
		return block.Block{}, nil, err
	}
	file := f.writing()
	b, err := file.Append(count, fill)
	return b, file, err
}

func (f *storeFile) commit() error { return f.settle(false) }

func (f *storeFile) sync() error { return f.settle(true) }

// settle syncs the file if it must be durable or is due for it, and keeps its index up.
func (f *storeFile) settle(durable bool) error {
	if err := f.failure(); err != nil || !f.held.Load() {
		return err
	}
	file := f.writing()
	if !file.Current() {
		return f.fail(errStoreReplaced)
	}
	syncDue, indexDue, err := file.Due()
	if err == nil && (durable || syncDue || indexDue) {
		err = file.Sync()
	}
	if err != nil {
		return f.fail(err)
	}
	// The index is only a cache. If it cannot be written now, a later commit does it.
	if indexDue {
		if upkeep, _ := f.lock(upkeepName, disk.TryLock); upkeep != nil {
			_ = file.WriteIndex()
			_ = upkeep.Close()
		}
	}
	return nil
}

func (f *storeFile) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil
	}
	f.closed = true
	_ = f.fail(os.ErrClosed)
	err := closeAll(f.hold)
	for _, file := range append(f.retired, f.current) {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}
