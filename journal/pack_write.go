package journal

import (
	"crypto/sha256"
	"errors"
	"io"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
)

// gather adds a small payload or a delta to the batch that is filling. It returns the batch before, if that is now the caller's to write.
func (p *Pack) gather(row block.Row, data []byte) (full *batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, found := p.find(row.Ref, row.Depth); found {
		return nil
	}
	if b := p.filling; b == nil || len(*b.raw)+len(data) > p.file.blockSize() || len(b.rows) == block.MaxCount {
		full, p.filling = b, &batch{raw: borrow(0)}
	}
	b := p.filling
	p.add(row.SHA256, placeOf(b, int64(len(*b.raw)), row))
	*b.raw, b.rows = append(*b.raw, data...), append(b.rows, row)
	return full
}

// write compresses a batch under no lock, and appends it to the file.
func (p *Pack) write(b *batch) error {
	if b == nil {
		return nil
	}
	packed := borrow(len(*b.raw) / 2)
	defer buffers.Put(packed)
	// Setting up a compressor would cost a hook more than all else that it writes.
	if p.store != nil && len(*b.raw) <= 2048 {
		*packed = block.Verbatim((*packed)[:0], *b.raw)
	} else {
		*packed = block.Compress((*packed)[:0], *b.raw)
	}
	written, source, err := p.file.append(p.file.layout(), len(b.rows), func(out io.Writer) ([]block.Row, error) {
		_, err := out.Write(*packed)
		return b.rows, err
	})
	if err != nil {
		return p.file.fail(err) // Earlier puts count on this batch.
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	buffers.Put(b.raw)
	b.block, b.source, b.raw, b.rows = written, source, nil, nil
	p.written = append(p.written, written)
	return nil
}

// putAlone streams r into a block of its own.
func (p *Pack) putAlone(r io.Reader) (ref events.Ref, err error) {
	raw, packed := borrow(block.FastFrame), borrow(0)
	defer buffers.Put(raw)
	defer buffers.Put(packed)
	sum, ended := sha256.New(), false
	// compress replaces packed with the next few frames.
	compress := func() error {
		*packed = (*packed)[:0]
		for !ended && len(*packed) < block.FastFrame {
			n, err := fill(r, *raw)
			ref.Size, ended = ref.Size+int64(n), n < len(*raw)
			if err := errors.Join(err, checkSize(ref.Size)); err != nil || n == 0 {
				return err
			}
			sum.Write((*raw)[:n])
			*packed = block.Compress(*packed, (*raw)[:n])
		}
		return nil
	}
	// Other puts wait while a block is appended, so the first frames come before that. Most files have no more.
	if err := compress(); err != nil {
		return events.Ref{}, err
	}
	err = p.appendBlock(p.file.layout(), 1, func(out io.Writer) (_ []block.Row, err error) {
		for err == nil && len(*packed) > 0 {
			if _, err = out.Write(*packed); err == nil {
				err = compress()
			}
		}
		ref.SHA256 = events.Digest(sum.Sum(nil))
		return []block.Row{block.Whole(ref)}, err
	})
	if err != nil {
		return events.Ref{}, err
	}
	return ref, nil
}

// appendBlock writes a block that was never a batch, and indexes it.
func (p *Pack) appendBlock(layout *block.Layout, count int, fill block.Fill) error {
	written, source, err := p.file.append(layout, count, fill)
	if err != nil {
		return err
	}
	p.index(source, written)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.written = append(p.written, written)
	return nil
}

// copyBlock appends a block of another pack as it is.
func (p *Pack) copyBlock(b block.Block, source io.ReaderAt) error {
	buffer := borrow(256 << 10)
	defer buffers.Put(buffer)
	return p.appendBlock(b.Layout(), b.Count(), func(out io.Writer) (rows []block.Row, err error) {
		for _, row := range b.Rows() {
			rows = append(rows, row)
		}
		_, err = io.CopyBuffer(out, io.NewSectionReader(source, b.Start(), b.Length()), *buffer)
		return rows, err
	})
}

// flush writes every payload that has been put, and then calls next before any more can be.
func (p *Pack) flush(next func() error) error {
	p.puts.Lock()
	defer p.puts.Unlock()
	p.mu.Lock()
	last := p.filling
	p.filling = nil
	p.mu.Unlock()
	if err := p.write(last); err != nil {
		return err
	}
	return next()
}

// sync makes every payload that has been put durable, and returns the blocks that a run must index for them.
func (p *Pack) sync() (blocks []block.Block, err error) {
	err = p.flush(func() error {
		if p.store == nil {
			blocks = p.blocks()
		}
		return p.file.sync()
	})
	return blocks, err
}
