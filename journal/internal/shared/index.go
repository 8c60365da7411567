package shared

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"os"
	"slices"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
)

// IndexSuffix makes the name of a pack's index from the pack's.
const IndexSuffix = ".index"

const (
	indexSignature = "autocode-index1\n"
	indexHeader    = 40
	bucketSize     = 12
	entrySize      = 16
	// perBucket is the most entries that a bucket has on average.
	perBucket = 64
)

var errBadIndex = errors.New("damaged index")

// An entry says that the block at offset has a payload whose digest starts with key.
type entry struct {
	key    uint64
	offset int64
}

func keyOf(d events.Digest) uint64 { return binary.BigEndian.Uint64(d[:]) }

// An index is an open index file. Its entries are sorted, and put in buckets by their first bits.
type index struct {
	file *os.File
	// covered is the offset in the pack before which every block is indexed.
	covered int64
	count   int64
}

// openIndex returns nil unless the pack with this id has an index there. Nothing is lost without one.
func openIndex(path string, id uint64) *index {
	file, err := disk.Open(path, os.O_RDONLY)
	if err != nil {
		return nil
	}
	data := make([]byte, indexHeader)
	_, err = file.ReadAt(data, 0)
	x := &index{file, int64(binary.BigEndian.Uint64(data[24:])), int64(binary.BigEndian.Uint32(data[32:]))}
	size, _ := file.Seek(0, io.SeekEnd)
	if err != nil || !sealed(data) || string(data[:16]) != indexSignature || binary.BigEndian.Uint64(data[16:]) != id ||
		x.covered < preambleSize || size != x.entryAt(x.count) {
		x.close()
		return nil
	}
	return x
}

func (x *index) close() {
	if x != nil {
		_ = x.file.Close() // It was only read.
	}
}

// width is how many of a key's first bits number its bucket.
func (x *index) width() int { return bits.Len64(uint64(x.count / perBucket)) }

func (x *index) bucketOf(key uint64) int64 { return int64(key >> (64 - x.width())) }

func (x *index) entryAt(number int64) int64 {
	return indexHeader + bucketSize<<x.width() + number*entrySize
}

// bucket appends a bucket's entries, having checked them.
func (x *index) bucket(entries []entry, number int64) ([]entry, error) {
	var head [bucketSize]byte
	if _, err := x.file.ReadAt(head[:], indexHeader+number*bucketSize); err != nil {
		return nil, errBadIndex
	}
	first, count := int64(binary.BigEndian.Uint32(head[:])), int64(binary.BigEndian.Uint32(head[4:]))
	if first+count > x.count {
		return nil, errBadIndex
	}
	data := make([]byte, count*entrySize)
	if _, err := x.file.ReadAt(data, x.entryAt(first)); err != nil || bucketSum(number, data) != binary.BigEndian.Uint32(head[8:]) {
		return nil, errBadIndex
	}
	for entries = slices.Grow(entries, int(count)); len(data) > 0; data = data[entrySize:] {
		entries = append(entries, entry{binary.BigEndian.Uint64(data), int64(binary.BigEndian.Uint64(data[8:]) &^ (3 << 62))})
	}
	return entries, nil
}

// bucketSum starts from the bucket's number, so that zeros do not pass for an empty bucket.
func bucketSum(number int64, entries []byte) uint32 { return block.Checksum(uint32(number)+1, entries) }

// all returns every entry. A nil index has none.
func (x *index) all() (entries []entry, err error) {
	if x == nil {
		return nil, nil
	}
	entries = make([]entry, 0, x.count)
	for number := int64(0); number < 1<<x.width() && err == nil; number++ {
		entries, err = x.bucket(entries, number)
	}
	return entries, err
}

func byKey(a, b entry) int { return cmp.Compare(a.key, b.key) }

// encodeIndex makes the index of two sorted lists of entries.
func encodeIndex(id uint64, covered int64, older, newer []entry) []byte {
	x := index{count: int64(len(older) + len(newer))}
	data := append(make([]byte, 0, x.entryAt(x.count)), indexSignature...)
	data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, id), uint64(covered))
	data = seal(binary.BigEndian.AppendUint32(data, uint32(x.count)))[:x.entryAt(0)]
	for number := range int64(1) << x.width() {
		start := len(data)
		for len(older)+len(newer) > 0 {
			if len(older) == 0 || len(newer) > 0 && newer[0].key < older[0].key {
				older, newer = newer, older
			}
			if x.bucketOf(older[0].key) != number {
				break
			}
			data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, older[0].key), uint64(older[0].offset))
			older = older[1:]
		}
		head := data[indexHeader+number*bucketSize:]
		binary.BigEndian.PutUint32(head, uint32((int64(start)-x.entryAt(0))/entrySize))
		binary.BigEndian.PutUint32(head[4:], uint32((len(data)-start)/entrySize))
		binary.BigEndian.PutUint32(head[8:], bucketSum(number, data[start:]))
	}
	return data
}
