package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/delta"
)

// A version is one stored copy of a payload. Its delta is set if it has any depth.
type version struct {
	ref   events.Ref
	at    place
	delta delta.Delta
}

// A lineage is what a payload is read from: its own copy, then the base of each delta, and last a whole payload.
type lineage []version

func (l lineage) root() version { return l[len(l)-1] }

// trace returns nil if the pack has no lineage for ref. Depth falls at each step, so no pack can make it loop.
func (p *Pack) trace(ref events.Ref) (l lineage, err error) {
	for next, depth := ref, block.MaxDepth; ; {
		at, found, err := p.locate(next, depth)
		if err != nil || !found && len(l) == 0 {
			return nil, err
		}
		if found {
			if l = append(l, version{ref: next, at: at}); at.depth == 0 {
				return l, nil
			}
			data, err := p.stored(at)
			if err != nil {
				return nil, err
			}
			if d, valid := delta.Parse(bytes.Clone(data)); valid {
				l[len(l)-1].delta = d
				next, depth = d.Base, int(at.depth)-d.Steps(next.Size)
				continue
			}
		}
		// The last delta leads nowhere, so another copy is tried.
		last := version{ref: l.root().ref, at: l.root().at}
		if p.forget(last.ref.SHA256, last.at); !found {
			p.mu.Lock()
			p.orphans[next.SHA256] = append(p.orphans[next.SHA256], last)
			p.mu.Unlock()
		}
		l, next, depth = l[:0], ref, block.MaxDepth
	}
}

// Bases returns the payloads that the pack's deltas name as their bases, whether or not it has those. It passes over a damaged delta.
func (p *Pack) Bases() map[events.Ref]bool {
	var deltas []place
	for _, b := range p.blocks() {
		for _, row := range b.Rows() {
			p.mu.Lock()
			if at, known := p.first[row.SHA256]; known && at.depth > 0 {
				deltas = append(deltas, at)
			}
			p.mu.Unlock()
		}
	}
	bases := map[events.Ref]bool{}
	for _, at := range deltas {
		data, _ := p.stored(at) // Reading its payload reports that.
		if d, valid := delta.Parse(data); valid {
			bases[d.Base] = true
		}
	}
	return bases
}

// stored returns the bytes at a place in a shared block, unverified and in memory that may be the cache's. Damage gives none.
func (p *Pack) stored(at place) ([]byte, error) {
	p.mu.Lock()
	if raw := at.batch.raw; raw != nil {
		defer p.mu.Unlock()
		return bytes.Clone((*raw)[at.offset:][:at.stored]), nil
	}
	p.mu.Unlock()
	data, err := p.cache.expand(at.batch)
	if end := int(at.offset + at.stored); err == nil && end <= len(data) {
		return data[at.offset:end], nil
	}
	return nil, err
}

// unpack streams the first payload of a lineage, unverified. The caller calls done.
func (p *Pack) unpack(l lineage) (data io.Reader, done func(), err error) {
	if root := l.root().at; root.size > block.MaxShared {
		reader := root.batch.block.Open(root.batch.source)
		data, done = io.LimitReader(reader, int64(root.size)), reader.Close
	} else if whole, err := p.stored(root); err == nil {
		data, done = bytes.NewReader(whole), func() {}
	} else {
		return nil, nil, err
	}
	for _, v := range slices.Backward(l[:len(l)-1]) {
		data = v.delta.Apply(data)
	}
	return data, done, nil
}

// check hashes the first payload of a lineage. A wrong one is block.ErrDamaged.
func (p *Pack) check(ctx context.Context, l lineage) error {
	data, done, err := p.unpack(l)
	if err != nil {
		return err
	}
	defer done()
	return newChecker(l[0].ref).drain(ctx, data)
}

// blame forgets the copy that made a lineage give wrong bytes: the oldest that is wrong itself.
func (p *Pack) blame(ctx context.Context, l lineage) error {
	oldest := len(l) - 1
	for ; oldest > 0; oldest-- {
		if err := p.check(ctx, l[oldest:]); errors.Is(err, block.ErrDamaged) {
			break
		} else if err != nil {
			return err
		}
	}
	p.forget(l[oldest].ref.SHA256, l[oldest].at)
	return nil
}

// verified returns a lineage that gives the right bytes, or nil.
func (p *Pack) verified(ctx context.Context, ref events.Ref) (lineage, error) {
	for {
		l, err := p.trace(ref)
		if l == nil {
			return nil, err
		}
		if err := p.check(ctx, l); !errors.Is(err, block.ErrDamaged) {
			return l, err
		}
		if err := p.blame(ctx, l); err != nil {
			return nil, err
		}
	}
}

// dependable returns a lineage that a writer may count on, or nil. A store outlives the process
// that found damage in it, so each writer checks for itself, by the checksums, which is far quicker than reading.
func (p *Pack) dependable(ref events.Ref) (lineage, error) {
	l, err := p.trace(ref)
	if p.store == nil {
		return l, err
	}
	for _, v := range l {
		b, written := p.blockOf(v.at.batch)
		if !written || v.at.batch.intact.Load() {
			continue
		}
		intact, err := block.Deltas.Scanner(v.at.batch.source, b.End()).Intact(b)
		if err != nil {
			return nil, err
		} else if !intact {
			return p.verified(context.Background(), ref)
		}
		v.at.batch.intact.Store(true)
	}
	return l, err
}

// Weigh estimates the bytes of the file that some payloads take, with the bases of their deltas. It leaves
// out those that are in counted, and adds the rest to it. A payload that is lost weighs nothing.
func (p *Pack) Weigh(refs []events.Ref, counted map[events.Ref]bool) (weight int64) {
	for _, ref := range refs {
		versions, _ := p.trace(ref)
		for _, v := range versions {
			if counted[v.ref] {
				break
			}
			counted[v.ref] = true
			if b, written := p.blockOf(v.at.batch); written {
				weight += int64(float64(v.at.stored)*float64(b.Length())/float64(max(b.Expanded(), 1))) + int64(len(b.Header)/b.Count())
			}
		}
	}
	return weight
}
