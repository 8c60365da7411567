package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"syscall"

	"github.com/autocode/autocode/events"
)

// The layout of version 2 of bbolt's file format, which is in the machine's byte order.
const (
	pageSize    = 4096
	pageHeader  = 16
	elementSize = 16
	bucketSize  = 16

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketValue  = 0x01

	metaMagic   = 0xED0CDAED
	metaVersion = 2
	// longFreelist in a page's count means that the true count is the first element.
	longFreelist = 0xFFFF

	// maxDepth is far more than a million records need.
	maxDepth = 32
)

var native = binary.NativeEndian

// checkPages refuses a file in which bbolt could loop, allocate without bound,
// or write a record to the wrong place. The caller recovers from a slice that is out of range.
func checkPages(file *os.File, size int64) error {
	if size < 2*pageSize {
		return Damaged(file.Name(), "it is cut short")
	}
	data, err := syscall.Mmap(int(file.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return &fs.PathError{Op: "map", Path: file.Name(), Err: err}
	}
	defer func() { _ = syscall.Munmap(data) }()
	if err := checkGraph(data); err != nil {
		return Damaged(file.Name(), "%v", err)
	}
	return nil
}

type meta struct {
	valid                       bool
	pageSize                    uint32
	root, freelist, pages, txid uint64
}

func metaAt(data []byte, offset int) meta {
	m := data[offset+pageHeader:]
	sum := fnv.New64a()
	sum.Write(m[:56])
	return meta{
		valid:    native.Uint32(m) == metaMagic && native.Uint32(m[4:]) == metaVersion && native.Uint64(m[56:]) == sum.Sum64(),
		pageSize: native.Uint32(m[8:]),
		root:     native.Uint64(m[16:]), freelist: native.Uint64(m[32:]), pages: native.Uint64(m[40:]), txid: native.Uint64(m[48:]),
	}
}

// currentMeta picks the meta page that bbolt will pick.
func currentMeta(data []byte) (meta, error) {
	// bbolt takes the page size from the first valid meta page at one of these offsets.
	for _, offset := range []int{0, 1024, 2048, pageSize} {
		if m := metaAt(data, offset); m.valid && (m.pageSize != pageSize || offset%pageSize != 0) {
			return meta{}, errors.New("its pages have the wrong size")
		}
	}
	first, second := metaAt(data, 0), metaAt(data, pageSize)
	switch {
	case second.valid && (!first.valid || second.txid > first.txid):
		return second, nil
	case first.valid:
		return first, nil
	}
	return meta{}, errors.New("it has no valid meta page")
}

// A graph is a file's pages, each of which may have one use.
type graph struct {
	data []byte
	used []bool
}

func checkGraph(data []byte) error {
	m, err := currentMeta(data)
	if err != nil {
		return err
	}
	if m.pages > uint64(len(data)/pageSize) {
		return errors.New("it is cut short")
	}
	g := graph{data: data, used: make([]bool, m.pages)}
	if _, err := g.tree(m.root, 0); err != nil {
		return err
	}
	return g.freelist(m.freelist)
}

func (g graph) claim(id uint64) error {
	if id < 2 || id >= uint64(len(g.used)) || g.used[id] {
		return fmt.Errorf("page %d is out of range or is reached twice", id)
	}
	g.used[id] = true
	return nil
}

// page claims a page and its overflow, and returns their bytes.
func (g graph) page(id uint64) ([]byte, error) {
	if err := g.claim(id); err != nil {
		return nil, err
	}
	start := id * pageSize
	if native.Uint64(g.data[start:]) != id {
		return nil, fmt.Errorf("page %d bears another number", id)
	}
	span := uint64(native.Uint32(g.data[start+12:])) + 1
	for more := uint64(1); more < span; more++ {
		if err := g.claim(id + more); err != nil {
			return nil, err
		}
	}
	end := start + span*pageSize
	return g.data[start:end:end], nil
}

func kindAndCount(page []byte) (uint16, uint64) {
	return native.Uint16(page[8:]), uint64(native.Uint16(page[10:]))
}

// tree checks the pages from id down, and returns their first key.
func (g graph) tree(id uint64, depth int) (first []byte, err error) {
	page, err := g.page(id)
	if err != nil {
		return nil, err
	}
	kind, count := kindAndCount(page)
	if kind != branchPage {
		return g.leaf(page, depth)
	}
	if count == 0 || depth > maxDepth {
		return nil, fmt.Errorf("branch page %d is empty or too deep", id)
	}
	for i := range count {
		element := page[pageHeader+i*elementSize:]
		key := element[native.Uint32(element):][:native.Uint32(element[4:])]
		below, err := g.tree(native.Uint64(element[8:]), depth+1)
		if err != nil {
			return nil, err
		}
		if len(key) == 0 || !bytes.Equal(key, below) {
			return nil, fmt.Errorf("branch page %d holds a wrong key", id)
		}
		if i == 0 {
			first = key
		}
	}
	return first, nil
}

// leaf demands that keys and values lie end to end, so that no bytes are copied out twice.
func (g graph) leaf(page []byte, depth int) (first []byte, err error) {
	kind, count := kindAndCount(page)
	if kind != leafPage || depth > maxDepth {
		return nil, errors.New("a page is of the wrong kind or too deep")
	}
	next := pageHeader + count*elementSize
	for i := range count {
		at := pageHeader + i*elementSize
		field := func(n uint64) uint64 { return uint64(native.Uint32(page[at+4*n:])) }
		flags, start, keySize, valueSize := field(0), at+field(1), field(2), field(3)
		end := start + keySize + valueSize
		if start != next || end > uint64(len(page)) || flags > bucketValue || valueSize > crcSize+events.MaxEventLine {
			return nil, errors.New("a record is out of place or too long")
		}
		if next = end; i == 0 {
			first = page[start : start+keySize]
		}
		if flags == bucketValue {
			if err := g.bucket(page[start+keySize:end:end], depth+1); err != nil {
				return nil, err
			}
		}
	}
	return first, nil
}

// bucket checks a bucket, whose one page follows inline if it has no root.
func (g graph) bucket(value []byte, depth int) (err error) {
	if root := native.Uint64(value); root != 0 {
		_, err = g.tree(root, depth)
	} else {
		_, err = g.leaf(value[bucketSize:], depth)
	}
	return err
}

// freelist keeps the next commit from overwriting a page that is in use.
func (g graph) freelist(id uint64) error {
	page, err := g.page(id)
	if err != nil {
		return err
	}
	kind, count := kindAndCount(page)
	ids := page[pageHeader:]
	if count == longFreelist {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if kind != freelistPage || count > uint64(len(ids)/8) {
		return errors.New("its list of free pages is malformed")
	}
	for i := range count {
		if err := g.claim(native.Uint64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}
