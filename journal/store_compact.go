package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/journal/internal/shared"
)

const (
	draftName = "." + packName + ".new"
	// gateTime is how long new writers are kept waiting while those under way finish, and how long they then have the store again.
	gateTime = 250 * time.Millisecond
)

// Compact gives back the space of every payload that is not live, nor the base of a live delta. It
// first commits and gives up this store's own hold, so the caller has written down what it needs.
//
// Live passes each payload that is needed to keep, and may read the store but not write to it. It is
// called once beside the writers, and again while they are kept out, when it need name only what is new.
// A payload that the store has lost is passed over. After an error, the store is as it was.
func (s *Store) Compact(ctx context.Context, live func(keep func(events.Ref)) error) error {
	err := s.pack.flush(func() error { return errors.Join(s.file.commit(), s.file.release()) })
	if err == nil {
		err = s.compact(ctx, live)
	}
	if err != nil {
		return fmt.Errorf("compact the store %s: %w", s.file.dir, err)
	}
	return nil
}

// A compaction copies what is live from a store to a draft of its next pack.
type compaction struct {
	ctx      context.Context
	from, to *Store
	live     func(keep func(events.Ref)) error
}

func (s *Store) compact(ctx context.Context, live func(keep func(events.Ref)) error) error {
	upkeep, err := s.file.lock(upkeepName, func(file *os.File) error { return disk.Await(ctx, file, disk.LockTimeout) })
	if err != nil {
		return err
	}
	defer upkeep.Close()
	dir := s.file.dir
	draft := filepath.Join(dir, draftName)
	removeDraft := func() { _, _ = os.Remove(draft), os.Remove(draft+shared.IndexSuffix) }
	removeDraft() // A crash may have left one.
	defer removeDraft()
	c := compaction{ctx: ctx, from: newStore(dir, packName), to: newStore(dir, draftName), live: live}
	defer c.from.Close()
	defer c.to.Close()
	// Nobody else knows the draft, so it needs no hold.
	c.to.file.held.Store(true)
	if err := errors.Join(c.to.file.reopen(true), c.from.file.reopen(true)); err != nil {
		return err
	}
	// This mends a damaged preamble, without which a bad block would hide those after it.
	if err := c.from.file.current.Sync(); err != nil {
		return err
	}
	if err := c.copyLive(); err != nil {
		return err
	}
	if err := c.to.file.current.WriteIndex(); err != nil {
		return err
	}
	hold, err := s.file.excludeWriters(ctx)
	if err != nil {
		return err
	}
	defer hold.Close()
	if err := c.copyLive(); err != nil {
		return err
	}
	// An index names its pack, so a crash between the two leaves only a store that is slow to open once.
	for _, suffix := range []string{shared.IndexSuffix, ""} {
		path := filepath.Join(dir, packName+suffix)
		if err := disk.Step("rename", path, func() error { return os.Rename(draft+suffix, path) }); err != nil {
			return err
		}
	}
	return disk.SyncDir(dir)
}

// excludeWriters waits for a moment at which nobody has a hold, and keeps it so until the file is closed.
func (f *storeFile) excludeWriters(ctx context.Context) (*os.File, error) {
	wait := func(file *os.File) error { return disk.Await(ctx, file, gateTime) }
	for start := time.Now(); time.Since(start) < disk.LockTimeout; time.Sleep(gateTime) {
		gate, err := f.lock(gateName, wait)
		var hold *os.File
		if err == nil {
			hold, err = f.lock(holdName, wait)
			_ = gate.Close()
		}
		if !errors.Is(err, disk.ErrLocked) {
			return hold, err
		}
	}
	return nil, &fs.PathError{Op: "lock", Path: filepath.Join(f.dir, holdName), Err: disk.ErrLocked}
}

// copyLive makes durable in the draft each live payload that it lacks, in the form and order that the store has.
func (c *compaction) copyLive() error {
	wanted := map[events.Ref]bool{}
	if err := c.live(func(ref events.Ref) { wanted[ref] = true }); err != nil {
		return err
	}
	kept := map[*batch]map[int64]block.Row{}
	for ref := range wanted {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		if c.copied(ref, block.MaxDepth) {
			continue
		}
		l, err := c.from.pack.dependable(ref)
		if err != nil {
			return err
		}
		for _, v := range l {
			if c.copied(v.ref, int(v.at.depth)) {
				break
			}
			if kept[v.at.batch] == nil {
				kept[v.at.batch] = map[int64]block.Row{}
			}
			kept[v.at.batch][int64(v.at.offset)] = block.Row{Ref: v.ref, Stored: int64(v.at.stored), Depth: int(v.at.depth)}
		}
	}
	for _, b := range slices.SortedFunc(maps.Keys(kept), func(a, b *batch) int { return cmp.Compare(a.block.Offset, b.block.Offset) }) {
		if err := errors.Join(c.ctx.Err(), c.copyBatch(b, kept[b])); err != nil {
			return err
		}
	}
	return c.to.pack.flush(c.to.file.current.Sync)
}

func (c *compaction) copied(ref events.Ref, depth int) bool {
	c.to.pack.mu.Lock()
	defer c.to.pack.mu.Unlock()
	_, found := c.to.pack.find(ref, depth)
	return found
}

// copyBatch copies the rows at these offsets. A block that is full and all live is not expanded, and small ones are merged.
func (c *compaction) copyBatch(b *batch, kept map[int64]block.Row) error {
	size := b.block.Expanded()
	if size > block.MaxShared || len(kept) == b.block.Count() && size > storeBlock/2 && b.intact.Load() {
		return c.to.pack.copyBlock(b.block, b.source)
	}
	for _, offset := range slices.Sorted(maps.Keys(kept)) {
		row := kept[offset]
		data, err := c.from.pack.stored(placeOf(b, offset, row))
		if err != nil {
			return err
		} else if int64(len(data)) != row.Stored {
			return lostPayload(row.Ref)
		}
		if err := c.to.pack.write(c.to.pack.gather(row, data)); err != nil {
			return err
		}
	}
	return nil
}
