package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
)

// A packer writes a recording's pack.
type packer struct {
	ctx    context.Context
	writer *block.Writer
	source func(events.Ref) (io.ReadCloser, error)
	// packed has the depth of each payload so far, and roots the root of each that is a delta.
	packed map[events.Ref]int
	roots  map[events.Ref]events.Ref
	// Deltas wait in rows and data, so that they lie together and a lineage touches few blocks.
	rows []block.Row
	data bytes.Buffer
}

func writePack(ctx context.Context, file *os.File, payloads []Payload, open func(events.Ref) (io.ReadCloser, error), options Options) error {
	layout := block.Plain
	if options.Deltas {
		layout = block.Deltas
	}
	writer, err := layout.NewWriter(file)
	if err != nil {
		return err
	}
	p := packer{ctx: ctx, writer: writer, source: open, packed: map[events.Ref]int{emptyPayload: 0}, roots: map[events.Ref]events.Ref{}}
	for _, payload := range payloads {
		if !options.Deltas {
			payload.Previous = events.Ref{}
		}
		if err := p.add(payload); errors.Is(err, block.ErrDamaged) {
			return lostPayload(payload.Ref)
		} else if err != nil {
			return err
		}
	}
	if err := p.writeDeltas(); err != nil {
		return err
	}
	return writer.Finish()
}

func (p *packer) add(payload Payload) error {
	ref := payload.Ref
	if _, packed := p.packed[ref]; packed {
		return nil
	}
	if payload.Omit {
		p.packed[ref] = 0
		return nil
	}
	if err := checkSize(ref.Size); err != nil {
		return err
	}
	if ref.Size <= 0 {
		return block.ErrDamaged
	}
	if depth, packed := p.packed[payload.Previous]; packed && worthTrying(ref, payload.Previous) {
		if made, err := p.addDelta(ref, block.Row{Ref: payload.Previous, Depth: depth}); made || err != nil {
			return err
		}
	}
	source, err := p.open(ref)
	if err != nil {
		return err
	}
	defer source.Close()
	p.packed[ref] = 0
	if err := p.writer.Add(block.Whole(ref), source); err != nil {
		return err
	}
	return source.ended()
}

func (p *packer) addDelta(ref events.Ref, base block.Row) (made bool, err error) {
	root := base.Ref
	if base.Depth > 0 {
		root = p.roots[base.Ref]
	}
	if base.Depth >= deepest {
		base = block.Row{Ref: root}
	}
	target, err := p.open(ref)
	if err != nil {
		return false, err
	}
	defer target.Close()
	row, data, made := makeDelta(ref, target, base, func(ref events.Ref) (io.ReadCloser, error) { return p.open(ref) })
	if !made {
		return false, nil
	}
	p.packed[ref], p.roots[ref], p.rows = row.Depth, root, append(p.rows, row)
	p.data.Write(data)
	if err := target.ended(); err != nil || p.data.Len() < block.FastFrame {
		return true, err
	}
	return true, p.writeDeltas()
}

func (p *packer) writeDeltas() error {
	if len(p.rows) == 0 {
		return nil
	}
	if err := p.writer.EndBlock(); err != nil {
		return err
	}
	for _, row := range p.rows {
		if err := p.writer.Add(row, &p.data); err != nil {
			return err
		}
	}
	p.rows = p.rows[:0]
	return p.writer.EndBlock()
}

// A checkedSource gives one payload from the caller, and fails if that is not what it should be.
type checkedSource struct {
	io.Reader
	source io.ReadCloser
}

func (p *packer) open(ref events.Ref) (checkedSource, error) {
	source, err := p.source(ref)
	return checkedSource{newChecker(ref).reader(p.ctx, source), source}, err
}

// ended checks that no bytes follow the payload.
func (s checkedSource) ended() error {
	extra, err := fill(s.source, make([]byte, 1))
	if extra > 0 {
		return block.ErrDamaged
	}
	return err
}

func (s checkedSource) Close() error { return s.source.Close() }
