package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/autocode/autocode/refusal"
)

// Limits on a recording's pack, which bound the memory of its index and the time to build it.
const (
	maxPayloads = 4_000_000
	maxBlocks   = 250_000
	// maxSearch bounds the bytes examined in vain, in damaged stretches and false headers.
	maxSearch = 256 << 20
	// falseStart is what one false magic is charged at least.
	falseStart = 64
)

// tally counts what a pack holds.
type tally struct{ blocks, payloads int }

func (t *tally) add(payloads int) error {
	t.blocks, t.payloads = t.blocks+1, t.payloads+payloads
	if t.blocks > maxBlocks || t.payloads > maxPayloads {
		return refusal.New(refusal.Limit, "The file payloads.pack is past the limit of 4,000,000 payloads or 250,000 blocks.")
	}
	return nil
}

// LayoutOf returns the layout that a pack's signature names, or nil.
func LayoutOf(pack io.ReaderAt) (*Layout, error) {
	var start [SignatureSize]byte
	if _, err := pack.ReadAt(start[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for _, l := range []*Layout{Plain, Deltas} {
		if string(start[:]) == l.Signature {
			return l, nil
		}
	}
	return nil, nil
}

// Scan finds the valid blocks of a recording's pack, in order. They never overlap.
func Scan(pack io.ReaderAt, size int64) ([]Block, error) {
	layout, err := LayoutOf(pack)
	if err != nil {
		return nil, err
	} else if layout == nil {
		return nil, refusal.New(refusal.Payload, "The file payloads.pack does not start as a pack does.").
			WithHint("Copy it again as a binary file. If Git LFS holds it, run `git lfs pull`.")
	}
	scanner := layout.Scanner(pack, size)
	if layout == Deltas {
		scanner.magic = anyMagic
	}
	var blocks []Block
	var held tally
	for offset, wasted := int64(SignatureSize), int64(0); offset+Plain.HeaderSize(1) <= size; {
		if wasted > maxSearch {
			return nil, refusal.New(refusal.Limit, "The file payloads.pack is past the limit of 256 MiB of damage and false block headers.")
		}
		header, err := scanner.header(offset)
		if err != nil {
			return nil, err
		}
		if !header.whole() {
			next, err := scanner.Search(offset + 1)
			if err != nil {
				return nil, err
			}
			wasted += falseStart + int64(len(header)) + next - offset
			offset = next
			continue
		}
		if err := held.add(header.Count()); err != nil {
			return nil, err
		}
		if header.withinLimits() {
			blocks = append(blocks, Block{Header: bytes.Clone(header), Offset: offset})
		}
		offset += int64(len(header)) + header.Length()
	}
	return blocks, nil
}

// A Scanner reads headers from a pack. It keeps the part that it read last.
type Scanner struct {
	// magic starts every header that is wanted.
	magic  string
	source io.ReaderAt
	size   int64
	offset int64
	data   []byte
}

// Scanner returns one for the blocks of this layout that end within size bytes.
func (l *Layout) Scanner(pack io.ReaderAt, size int64) *Scanner {
	return &Scanner{magic: l.magic, source: pack, size: size}
}

// at returns bytes from offset onwards: at least n, unless the pack ends first.
func (s *Scanner) at(offset int64, n int) ([]byte, error) {
	if offset < s.offset || offset+int64(n) > s.offset+int64(len(s.data)) {
		n = max(n, 4096)
		if cap(s.data) < n {
			s.data = make([]byte, n)
		}
		read, err := s.source.ReadAt(s.data[:n], offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		s.offset, s.data = offset, s.data[:read]
	}
	return s.data[offset-s.offset:], nil
}

// header returns what may be the header of a block that starts at offset and ends within the pack, or nil.
func (s *Scanner) header(offset int64) (Header, error) {
	data, err := s.at(offset, fixedSize)
	if err != nil || !Header(data).plausible() || string(data[:len(s.magic)]) != s.magic {
		return nil, err
	}
	size := Header(data).Layout().HeaderSize(Header(data).Count())
	if offset+size+Header(data).Length() > s.size {
		return nil, nil
	}
	data, err = s.at(offset, int(size))
	return data[:min(len(data), int(size))], err
}

// Block returns the block at offset, and whether a valid one is there.
func (s *Scanner) Block(offset int64) (Block, bool, error) {
	header, err := s.header(offset)
	if err != nil || !header.Valid() {
		return Block{}, false, err
	}
	return Block{Header: bytes.Clone(header), Offset: offset}, true, nil
}

// Search returns the first offset from this one at which a block may start.
func (s *Scanner) Search(offset int64) (int64, error) {
	data, err := s.at(offset, magicSize)
	if err != nil || len(data) < magicSize {
		return s.size, err
	}
	if i := bytes.Index(data, []byte(s.magic)); i >= 0 {
		return offset + int64(i), nil
	}
	return offset + int64(len(data)-magicSize+1), nil
}

// Intact reports whether the data of a block of the [Deltas] layout has the checksum that its header gives.
func (s *Scanner) Intact(b Block) (bool, error) {
	var sum uint32
	for offset := b.Start(); offset < b.End(); {
		data, err := s.at(offset, int(min(b.End()-offset, 32<<10)))
		if err != nil || len(data) == 0 {
			return false, err
		}
		data = data[:min(int64(len(data)), b.End()-offset)]
		sum, offset = Checksum(sum, data), offset+int64(len(data))
	}
	return sum == binary.BigEndian.Uint32(b.Header[len(b.Header)-2*crcSize:]), nil
}
