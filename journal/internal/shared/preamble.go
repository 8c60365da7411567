package shared

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/refusal"
)

const (
	signature    = "autocode-store1\n"
	preambleSize = 36
)

// A preamble starts the pack. The zero one stands for one that is missing or damaged.
type preamble struct {
	// id is random, and ties an index to its pack.
	id uint64
	// synced is the end of a block up to which the file is durable.
	synced int64
}

func (p *Pack) readPreamble() (preamble, error) {
	data := make([]byte, preambleSize)
	if _, err := p.file.ReadAt(data, 0); err != nil && !errors.Is(err, io.EOF) {
		return preamble{}, err
	}
	if !sealed(data) {
		return preamble{}, nil
	}
	if string(data[:len(signature)]) != signature {
		return preamble{}, refusal.New(refusal.Format, "The store's file %s has a format that this AutoCode does not read.", p.file.Name()).
			WithHint("A later release may read it.")
	}
	return preamble{binary.BigEndian.Uint64(data[16:]), int64(binary.BigEndian.Uint64(data[24:]) &^ (3 << 62))}, nil
}

// writePreamble needs the lock on the file.
func (p *Pack) writePreamble(start preamble) error {
	data := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte(signature), start.id), uint64(start.synced))
	_, err := (&disk.Writer{File: p.file}).Write(seal(data))
	return err
}

// seal appends a checksum, and sealed reports whether data ends with its own.
func seal(data []byte) []byte { return binary.BigEndian.AppendUint32(data, block.Checksum(0, data)) }

func sealed(data []byte) bool {
	end := len(data) - 4
	return binary.BigEndian.Uint32(data[end:]) == block.Checksum(0, data[:end])
}
