package block

import (
	"encoding/binary"
	"io"
	"os"

	"github.com/autocode/autocode/journal/internal/disk"
)

// Block is a header and where it starts in its pack.
type Block struct {
	Header
	Offset int64
}

// Start is the offset of the compressed data.
func (b Block) Start() int64 { return b.Offset + int64(len(b.Header)) }

// End is the offset just past the block.
func (b Block) End() int64 { return b.Start() + b.Length() }

// Record is the block as a saved run's index keeps it.
func (b Block) Record() []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(b.Offset)), b.Header...)
}

// ParseRecord undoes Record, and reports whether the result is valid.
func ParseRecord(record []byte) (Block, bool) {
	if len(record) < 8 {
		return Block{}, false
	}
	b := Block{Offset: int64(binary.BigEndian.Uint64(record)), Header: record[8:]}
	return b, b.Valid() && b.Offset >= 0 && b.End() > b.Offset
}

// Fill writes a block's compressed data, and says what it holds.
type Fill func(io.Writer) ([]Row, error)

// Write puts a block of count payloads into file at offset. The header comes last, so a torn block has none.
func (l *Layout) Write(file *os.File, offset int64, count int, fill Fill) (Block, error) {
	start := offset + l.HeaderSize(count)
	out := &summingWriter{Writer: disk.Writer{File: file, Offset: start}}
	rows, err := fill(out)
	if err != nil {
		return Block{}, err
	}
	b := Block{Header: l.NewHeader(rows, out.Offset-start, out.sum), Offset: offset}
	_, err = (&disk.Writer{File: file, Offset: offset}).Write(b.Header)
	return b, err
}

type summingWriter struct {
	disk.Writer
	sum uint32
}

func (w *summingWriter) Write(data []byte) (int, error) {
	w.sum = Checksum(w.sum, data)
	return w.Writer.Write(data)
}
