package block

import (
	"encoding/binary"
	"hash/crc32"
	"iter"

	"github.com/klauspost/compress/zstd"

	"github.com/autocode/autocode/events"
)

const (
	// MaxCount bounds the payloads of a block.
	MaxCount = 1 << 16
	// MaxShared bounds what a block of several payloads expands to, and the size of a delta.
	MaxShared = 4 << 20
	// MaxDepth bounds [Row.Depth].
	MaxDepth = 64
	// SignatureSize is the length of every [Layout.Signature].
	SignatureSize = 16

	// anyMagic starts the magic of both layouts.
	anyMagic   = "ACB"
	magicSize  = 4
	fixedSize  = 16
	digestSize = len(events.Digest{})
	crcSize    = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Layout is one form of pack and of block header.
type Layout struct {
	// Signature starts a pack.
	Signature string
	magic     string
	// trailer is the size of the checksums that end a header.
	rowSize, trailer int
	// A [Writer] compresses at most frame bytes at once, at this level. Smaller frames make a random read cheaper.
	frame int
	level zstd.EncoderLevel
}

// Plain holds only whole payloads. A block of Deltas may hold deltas too, and has a
// checksum of its data. A pack of Deltas may hold blocks of both.
var (
	Plain  = &Layout{Signature: "autocode-pack 1\n", magic: "ACBK", rowSize: 40, trailer: crcSize, frame: 2 << 20, level: zstd.SpeedDefault}
	Deltas = &Layout{Signature: "autocode-pack 2\n", magic: "ACB2", rowSize: 41, trailer: 2 * crcSize, frame: 1 << 20, level: zstd.SpeedBetterCompression}
)

// A Row says how a block holds one payload.
type Row struct {
	events.Ref
	// Stored is how many bytes it takes of the block's expanded data.
	Stored int64
	// Depth is 0 if those are the payload itself. Otherwise they are a delta against a copy of less depth.
	Depth int
}

// Whole is the row of a payload that is no delta.
func Whole(ref events.Ref) Row { return Row{Ref: ref, Stored: ref.Size} }

// Header is a block's encoded header.
type Header []byte

// NewHeader describes rows that compress to length bytes, which have this checksum.
func (l *Layout) NewHeader(rows []Row, length int64, checksum uint32) Header {
	h := append(make([]byte, 0, l.HeaderSize(len(rows))), l.magic...)
	h = binary.BigEndian.AppendUint32(h, uint32(len(rows)))
	h = binary.BigEndian.AppendUint64(h, uint64(length))
	for _, row := range rows {
		h = append(h, row.SHA256[:]...)
		if l == Plain {
			h = binary.BigEndian.AppendUint64(h, uint64(row.Size))
			continue
		}
		h = binary.BigEndian.AppendUint32(h, uint32(row.Size))
		h = append(binary.BigEndian.AppendUint32(h, uint32(row.Stored)), byte(row.Depth))
	}
	if l == Deltas {
		h = binary.BigEndian.AppendUint32(h, checksum)
	}
	return binary.BigEndian.AppendUint32(h, Checksum(0, h))
}

// Checksum adds data to a CRC-32C.
func Checksum(sum uint32, data []byte) uint32 { return crc32.Update(sum, castagnoli, data) }

// HeaderSize is the size of the header of count payloads.
func (l *Layout) HeaderSize(count int) int64 {
	return fixedSize + int64(count)*int64(l.rowSize) + int64(l.trailer)
}

// Layout is the header's form.
func (h Header) Layout() *Layout {
	if string(h[:magicSize]) == Deltas.magic {
		return Deltas
	}
	return Plain
}

// Count is the number of payloads.
func (h Header) Count() int { return int(binary.BigEndian.Uint32(h[4:])) }

// Length is the size of the compressed data.
func (h Header) Length() int64 { return int64(binary.BigEndian.Uint64(h[8:])) }

// Rows yields each payload with its offset in the expanded data.
func (h Header) Rows() iter.Seq2[int64, Row] {
	return func(yield func(int64, Row) bool) {
		var offset int64
		l := h.Layout()
		for table := h[fixedSize : len(h)-l.trailer]; len(table) > 0; table = table[l.rowSize:] {
			row := l.parseRow(table)
			if !yield(offset, row) {
				return
			}
			offset += row.Stored
		}
	}
}

func (l *Layout) parseRow(data []byte) Row {
	ref, sizes := events.Ref{SHA256: events.Digest(data)}, data[digestSize:]
	if l == Plain {
		ref.Size = int64(binary.BigEndian.Uint64(sizes))
		return Whole(ref)
	}
	ref.Size = int64(binary.BigEndian.Uint32(sizes))
	return Row{Ref: ref, Stored: int64(binary.BigEndian.Uint32(sizes[4:])), Depth: int(sizes[8])}
}

// Expanded is the size of the block's data once it is decompressed.
func (h Header) Expanded() (total int64) {
	for _, row := range h.Rows() {
		total += row.Stored
	}
	return total
}

// Valid reports whether h is whole and keeps the format's limits. The other methods need that.
func (h Header) Valid() bool { return h.whole() && h.withinLimits() }

// plausible looks only at the fixed fields.
func (h Header) plausible() bool {
	const longest = 1 << 60 // Keeps sums of offsets from overflowing.
	return len(h) >= fixedSize && string(h[:magicSize]) == h.Layout().magic &&
		h.Count() >= 1 && h.Count() <= MaxCount && h.Length() >= 0 && h.Length() < longest
}

func (h Header) whole() bool {
	end := len(h) - crcSize
	return h.plausible() && int64(len(h)) == h.Layout().HeaderSize(h.Count()) &&
		binary.BigEndian.Uint32(h[end:]) == Checksum(0, h[:end])
}

func (h Header) withinLimits() bool {
	for offset, row := range h.Rows() {
		limit := int64(MaxShared)
		if h.Count() == 1 && row.Depth == 0 {
			limit = events.MaxFileSize
		}
		if row.Stored < 0 || row.Stored > limit-offset || row.Size > events.MaxFileSize ||
			row.Depth > MaxDepth || row.Depth == 0 && row.Stored != row.Size {
			return false
		}
	}
	return true
}
