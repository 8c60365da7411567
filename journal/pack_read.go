package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/refusal"
)

// Open streams a payload. A wrong digest or size is a "payload" refusal, at the latest in place of the last bytes.
func (p *Pack) Open(ref events.Ref) (io.ReadCloser, error) {
	if ref.Size > block.MaxShared {
		return p.stream(ref)
	}
	data, err := p.view(ref)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// Read returns a whole payload, verified. One above [events.MaxDocument] is a "limit" refusal.
func (p *Pack) Read(ref events.Ref) ([]byte, error) {
	if ref.Size > events.MaxDocument {
		return nil, refusal.New(refusal.Limit, "The payload %s has %d bytes, which is past the limit of 64 MiB for one that is read whole.", ref.SHA256, ref.Size)
	}
	if ref.Size <= block.MaxShared {
		data, err := p.view(ref)
		return bytes.Clone(data), err
	}
	stream, err := p.stream(ref)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	data := make([]byte, ref.Size)
	if _, err := io.ReadFull(stream, data); err != nil {
		return nil, err
	}
	return data, nil
}

// view returns a small payload, verified, in memory that may be the cache's.
func (p *Pack) view(ref events.Ref) ([]byte, error) {
	if ref == emptyPayload {
		return []byte{}, nil
	}
	for {
		l, err := p.trace(ref)
		if err != nil {
			return nil, err
		} else if l == nil {
			return nil, lostPayload(ref)
		}
		data, err := p.assemble(l)
		if err != nil || int64(len(data)) == ref.Size && events.Sum(data) == ref.SHA256 {
			return data, err
		}
		if err := p.blame(context.Background(), l); err != nil {
			return nil, err
		}
	}
}

// assemble returns the first payload of a lineage, unverified. Damage may make it short.
func (p *Pack) assemble(l lineage) ([]byte, error) {
	if len(l) == 1 {
		return p.stored(l[0].at)
	}
	source, done, err := p.unpack(l)
	if err != nil {
		return nil, err
	}
	defer done()
	data := make([]byte, l[0].ref.Size)
	n, err := fill(source, data)
	if errors.Is(err, block.ErrDamaged) {
		err = nil
	}
	return data[:n], err
}

// stream opens a payload that is too large to hold in memory.
func (p *Pack) stream(ref events.Ref) (io.ReadCloser, error) {
	if err := checkSize(ref.Size); err != nil {
		return nil, err
	}
	l, err := p.trace(ref)
	p.mu.Lock()
	several := slices.ContainsFunc(l, func(v version) bool { return len(p.later[v.ref.SHA256]) > 0 })
	p.mu.Unlock()
	// Bytes that were handed out cannot be taken back, so bad copies are weeded out first.
	if several {
		l, err = p.verified(context.Background(), ref)
	}
	if err != nil {
		return nil, err
	} else if l == nil {
		return nil, lostPayload(ref)
	}
	data, done, err := p.unpack(l)
	if err != nil {
		return nil, err
	}
	return &payloadStream{pack: p, lineage: l, data: data, done: done, checker: newChecker(ref)}, nil
}

type payloadStream struct {
	pack    *Pack
	lineage lineage
	data    io.Reader
	done    func()
	checker *checker
}

func (s *payloadStream) Read(buffer []byte) (int, error) {
	n, err := s.checker.read(s.data, buffer)
	if errors.Is(err, block.ErrDamaged) {
		if s.checker.err = s.pack.blame(context.Background(), s.lineage); s.checker.err == nil {
			s.checker.err = lostPayload(s.checker.ref)
		}
		return 0, s.checker.err
	}
	return n, err
}

func (s *payloadStream) Close() error {
	s.done()
	return nil
}
