package shared

import (
	"bytes"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
)

// Past any of these, the tail takes too long to scan.
const (
	tailBlocks   = 128
	tailPayloads = 1024
	tailUnsynced = 512 << 10
)

// locked runs work as the file's only writer, once it has a sound preamble.
func (p *Pack) locked(work func(preamble) error) error {
	if p.denied != nil {
		return p.denied
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := disk.Lock(p.file, true); err != nil {
		return err
	}
	defer disk.Unlock(p.file)
	start, err := p.readPreamble()
	if err == nil && start == (preamble{}) {
		start, err = p.begin()
	}
	if err != nil {
		return err
	}
	return work(start)
}

// begin gives a preamble to a new file, or to one that has lost it. All that is there is then kept.
func (p *Pack) begin() (preamble, error) {
	size, err := p.file.Seek(0, io.SeekEnd)
	if err == nil {
		err = disk.Sync(p.file)
	}
	if err == nil {
		err = disk.SyncDir(filepath.Dir(p.file.Name()))
	}
	if err != nil {
		return preamble{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	start := preamble{id: rand.Uint64(), synced: max(size, p.end)}
	return start, p.writePreamble(start)
}

// Append adds a block of count payloads, which others can read at once. A failure leaves no trace.
func (p *Pack) Append(count int, fill block.Fill) (b block.Block, err error) {
	err = p.locked(func(preamble) error {
		p.mu.Lock()
		size, err := p.scan()
		offset := p.end
		p.mu.Unlock()
		if err == nil && size > offset {
			err = disk.Step("truncate", p.file.Name(), func() error { return p.file.Truncate(offset) })
		}
		if err != nil {
			return err
		}
		if b, err = block.Deltas.Write(p.file, offset, count, fill); err != nil {
			_ = p.file.Truncate(offset) // Only frees space: the next writer would cut it off too.
			return err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.known[offset] = true; p.end == offset {
			p.tail, p.end = append(p.tail, b), b.End()
		}
		return nil
	})
	return b, err
}

// Sync makes every block durable, whoever wrote it.
func (p *Pack) Sync() error {
	_, end, err := p.snapshot()
	if err != nil {
		return err
	}
	return p.syncTo(end)
}

func (p *Pack) snapshot() (tail []block.Block, end int64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err = p.scan()
	return slices.Clip(p.tail), p.end, err
}

// syncTo holds no lock while it waits for the disk.
func (p *Pack) syncTo(end int64) error {
	if start, err := p.readPreamble(); err != nil || start.synced >= end {
		return err
	}
	if err := disk.Sync(p.file); err != nil {
		return err
	}
	return p.locked(func(start preamble) error { return p.writePreamble(preamble{start.id, max(start.synced, end)}) })
}

// Due reports whether opening the pack has become slow for want of a [Pack.Sync], or of a [Pack.WriteIndex].
func (p *Pack) Due() (sync, index bool, err error) {
	start, err := p.readPreamble()
	p.mu.Lock()
	defer p.mu.Unlock()
	payloads := 0
	for _, b := range p.tail {
		payloads += b.Count()
	}
	return p.end-start.synced > tailUnsynced, len(p.tail) > tailBlocks || payloads > tailPayloads, err
}

// WriteIndex replaces the index with one of all the blocks that are synced. The caller keeps other processes from doing so too.
func (p *Pack) WriteIndex() error {
	start, err := p.readPreamble()
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	older, err := p.index.all()
	if err != nil {
		err = p.dropIndex()
	} else {
		_, err = p.scan()
	}
	if err != nil || start == (preamble{}) || p.index != nil && p.index.covered >= start.synced {
		return err
	}
	var newer []entry
	rest := p.tail
	for ; len(rest) > 0 && rest[0].End() <= start.synced; rest = rest[1:] {
		for _, row := range rest[0].Rows() {
			newer = append(newer, entry{keyOf(row.SHA256), rest[0].Offset})
		}
	}
	slices.SortFunc(newer, byKey)
	file, err := disk.Replace(p.file.Name()+IndexSuffix, 0o600, disk.Copy(bytes.NewReader(encodeIndex(start.id, start.synced, older, newer))))
	if err != nil {
		return err
	}
	p.index.close()
	p.index, p.tail = &index{file, start.synced, int64(len(older) + len(newer))}, rest
	return nil
}
