package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
)

var errReadOnly = errors.New("a recording's pack is read-only")

// buffers lends memory for a block's data, raw or compressed. Each grows only as far as needed, which spares a short process.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func borrow(size int) *[]byte {
	buffer := buffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	return buffer
}

// Put stores data unless the pack has it, and keeps no hold on it. The payload can be read
// at once, and is durable after the next [Journal.Append]. Others see it after that, or after [Store.Commit].
func (p *Pack) Put(data []byte) (events.Ref, error) { return p.PutVersion(data, events.Ref{}) }

// PutFrom is like Put for the bytes of r from its current offset, in memory
// that does not follow their size. It may read them more than once. If they change
// meanwhile, the result names those that were stored.
func (p *Pack) PutFrom(r io.ReadSeeker) (events.Ref, error) { return p.PutVersionFrom(r, events.Ref{}) }

// PutVersion is like [Pack.Put] for data that replaces previous, such as the next version of a file or a directory.
// A pack with deltas stores only the difference, where that pays. Previous is a hint: it may be zero, missing or damaged.
func (p *Pack) PutVersion(data []byte, previous events.Ref) (events.Ref, error) {
	p.puts.RLock()
	defer p.puts.RUnlock()
	if err := errors.Join(checkSize(int64(len(data))), p.prepare()); err != nil {
		return events.Ref{}, err
	}
	ref := events.RefTo(data)
	done, err := p.putCheaply(ref, previous, func() io.Reader { return bytes.NewReader(data) })
	switch {
	case done || err != nil:
		return ref, err
	case len(data) <= block.FastFrame:
		return ref, p.write(p.gather(block.Whole(ref), data))
	}
	return p.putAlone(bytes.NewReader(data))
}

// PutVersionFrom is to [Pack.PutVersion] what [Pack.PutFrom] is to [Pack.Put].
func (p *Pack) PutVersionFrom(r io.ReadSeeker, previous events.Ref) (events.Ref, error) {
	if p.file == nil {
		return events.Ref{}, errReadOnly
	}
	buffer := borrow(block.FastFrame + 1)
	defer buffers.Put(buffer)
	n, err := fill(r, *buffer)
	if err != nil {
		return events.Ref{}, err
	}
	if n < len(*buffer) {
		return p.PutVersion((*buffer)[:n], previous)
	}
	start, err := r.Seek(-int64(n), io.SeekCurrent)
	if err != nil {
		return events.Ref{}, err
	}
	ref, err := measure(r, start, *buffer)
	p.puts.RLock()
	defer p.puts.RUnlock()
	if err := errors.Join(err, p.prepare()); err != nil {
		return events.Ref{}, err
	}
	done, err := p.putCheaply(ref, previous, func() io.Reader {
		_, _ = r.Seek(start, io.SeekStart) // If this fails, the checker sees wrong bytes.
		return newChecker(ref).reader(context.Background(), r)
	})
	if done || err != nil {
		return ref, err
	}
	if _, err := r.Seek(start, io.SeekStart); err != nil {
		return events.Ref{}, err
	}
	return p.putAlone(r)
}

func (p *Pack) prepare() error {
	if p.file == nil {
		return errReadOnly
	}
	return p.file.prepare()
}

// putCheaply reports whether the pack has ref already, or now has it as a delta. The caller holds puts.
func (p *Pack) putCheaply(ref, previous events.Ref, open func() io.Reader) (done bool, err error) {
	var known, damaged bool
	err = p.search(ref.SHA256, false, func() bool {
		_, known = p.find(ref, block.MaxDepth)
		damaged = p.damaged[ref.SHA256]
		return known
	})
	if err != nil || ref == emptyPayload {
		return err == nil, err
	}
	if known {
		l, err := p.dependable(ref)
		return l != nil, err
	}
	// A lost payload comes back whole, so that it can serve any delta that had it as a base.
	if damaged || p.file.layout() != block.Deltas || !worthTrying(ref, previous) {
		return false, nil
	}
	l, err := p.trace(previous)
	if l == nil {
		return false, err
	}
	base := l[0]
	if int(base.at.depth) >= liveDepth(ref.Size) {
		base = l.root()
	}
	// Whatever keeps a delta from being made, the payload is stored whole, and that meets any trouble that lasts.
	row, data, made := makeDelta(ref, open(), block.Row{Ref: base.ref, Depth: int(base.at.depth)}, p.Open)
	if !made {
		return false, nil
	}
	// Reading may have found the base damaged, and turned to a copy that lies too deep.
	if _, found, err := p.locate(base.ref, int(base.at.depth)); !found {
		return false, err
	}
	return true, p.write(p.gather(row, data))
}

// fill reads until buffer is full or r ends. Unlike io.ReadFull, it tells r's own io.ErrUnexpectedEOF from an end.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var read int
		read, err = r.Read(buffer[n:])
		n += read
	}
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, err
}

// measure names the bytes of r from start, and refuses too many before it reads any.
func measure(r io.ReadSeeker, start int64, buffer []byte) (events.Ref, error) {
	end, err := r.Seek(0, io.SeekEnd)
	if err == nil {
		err = checkSize(end - start)
	}
	if err == nil {
		_, err = r.Seek(start, io.SeekStart)
	}
	if err != nil {
		return events.Ref{}, err
	}
	sum := sha256.New()
	size, err := io.CopyBuffer(sum, io.LimitReader(r, events.MaxFileSize+1), buffer)
	return events.Ref{SHA256: events.Digest(sum.Sum(nil)), Size: size}, errors.Join(err, checkSize(size))
}
