package shared

import (
	"io"
	"os"
	"sync"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
)

// Pack is one open pack file with its index. It is safe for concurrent use.
type Pack struct {
	file *os.File
	// denied says why the file could be opened only for reading.
	denied error
	found  func(io.ReaderAt, block.Block)
	// writing stands in for the lock on the file, which does not keep goroutines apart.
	writing sync.Mutex

	mu    sync.Mutex
	index *index
	// tail has the blocks that the index lacks, up to end.
	tail []block.Block
	end  int64
	// known has the offsets of the blocks that the owner has been given.
	known map[int64]bool
}

// Open opens the pack at path, or with create makes it if it is missing. Until [Pack.Refresh] it knows only the index.
// Each block that others wrote is passed to found when it is first met. That must not call the pack, except to read bytes.
func Open(path string, create bool, found func(io.ReaderAt, block.Block)) (*Pack, error) {
	p := &Pack{found: found, end: preambleSize, known: map[int64]bool{}}
	var err error
	if p.file, err = disk.Open(path, os.O_RDWR); os.IsNotExist(err) && create {
		p.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	} else if err != nil && !disk.Absent(err) {
		p.denied = err
		p.file, err = disk.Open(path, os.O_RDONLY)
	}
	if err != nil {
		return nil, err
	}
	start, err := p.readPreamble()
	if err != nil {
		_ = p.file.Close()
		return nil, err
	}
	if p.index = openIndex(path+IndexSuffix, start.id); p.index != nil {
		p.end = p.index.covered
	}
	return p, nil
}

// ReadAt reads the file's bytes.
func (p *Pack) ReadAt(buffer []byte, offset int64) (int, error) { return p.file.ReadAt(buffer, offset) }

// Current reports whether the file is still the one at its path. Compaction puts another there.
func (p *Pack) Current() bool { return disk.IsAt(p.file, p.file.Name()) }

// Close releases the files.
func (p *Pack) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.index.close()
	return p.file.Close()
}

// Refresh finds the blocks that have been written since the last time, and that the index lacks.
func (p *Pack) Refresh() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := p.scan()
	return err
}

// scan moves end past every good block, and returns the file's size. The caller holds mu.
func (p *Pack) scan() (size int64, err error) {
	start, err := p.readPreamble()
	if err != nil {
		return 0, err
	}
	if size, err = p.file.Seek(0, io.SeekEnd); err != nil {
		return 0, err
	}
	scanner := block.Deltas.Scanner(p.file, size)
	for p.end < size {
		synced := p.end < start.synced
		b, good, err := scanner.Block(p.end)
		if good && !synced {
			good, err = scanner.Intact(b)
		}
		switch {
		case err != nil:
			return 0, err
		case good:
			p.tail, p.end = append(p.tail, b), b.End()
			p.report(b)
		case synced:
			next, err := scanner.Search(p.end + 1)
			if err != nil {
				return 0, err
			}
			p.end = min(next, start.synced)
		default:
			return size, nil
		}
	}
	// A file that was cut short goes on where it should have ended, so no offset is used twice.
	p.end = max(p.end, start.synced)
	return size, nil
}

func (p *Pack) report(b block.Block) {
	if !p.known[b.Offset] {
		p.known[b.Offset] = true
		p.found(p, b)
	}
}

// Find looks in the index for the blocks that have a payload.
func (p *Pack) Find(d events.Digest) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.index == nil {
		return nil
	}
	key := keyOf(d)
	entries, err := p.index.bucket(nil, p.index.bucketOf(key))
	if err != nil {
		return p.dropIndex()
	}
	for _, e := range entries {
		if e.key != key || p.known[e.offset] {
			continue
		}
		if b, good, err := block.Deltas.Scanner(p.file, p.index.covered).Block(e.offset); err != nil {
			return err
		} else if good {
			p.report(b)
		}
	}
	return nil
}

// dropIndex scans the whole file in place of an index that proved damaged. The caller holds mu.
func (p *Pack) dropIndex() error {
	p.index.close()
	p.index, p.tail, p.end = nil, nil, preambleSize
	_, err := p.scan()
	return err
}
