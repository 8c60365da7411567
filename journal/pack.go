package journal

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/refusal"
)

// maxCopies bounds the copies of one digest that are ever tried: the first and the latest few.
const maxCopies = 4

// Pack holds payloads by digest. The empty payload is always there. Every method is safe for concurrent use.
//
// A copy that proves damaged is forgotten, so that the payload can be put again.
type Pack struct {
	// file takes new blocks, and is nil if the pack is read-only.
	file packFile
	// store is set if the pack is a store's. It then knows only the blocks that it has had reason to look for.
	store *storeFile
	cache blockCache
	// puts is held shared by each put, so that holding it alone means no block is on its way to the file.
	puts sync.RWMutex

	mu sync.Mutex
	// first has a place of the least depth for each digest, and later has any more.
	first map[events.Digest]place
	later map[events.Digest][]place
	// damaged has the digests of which a copy was forgotten.
	damaged map[events.Digest]bool
	// orphans has the deltas that were forgotten for want of each base, in case it is put again.
	orphans map[events.Digest][]version
	// written lists the blocks in the file, in the order of the index.
	written []block.Block
	filling *batch
}

// A packFile is where a pack writes: the file of one run, or that of a store.
type packFile interface {
	// prepare comes before each put, and says why there can be none.
	prepare() error
	// layout is that of new blocks, and blockSize is how many bytes of small payloads share one.
	layout() *block.Layout
	blockSize() int
	// append adds a block of count payloads, and returns where to read it. A failure leaves no trace.
	append(layout *block.Layout, count int, fill block.Fill) (block.Block, io.ReaderAt, error)
	sync() error
	// fail ends all writing, and returns its cause.
	fail(cause error) error
}

// A batch is payloads that share a block, whether or not it has been written.
type batch struct {
	// block has no header until it is written. Until then, raw and rows hold its contents.
	block  block.Block
	source io.ReaderAt
	raw    *[]byte
	rows   []block.Row
	// intact is set once the data is known to match the header's checksum.
	intact atomic.Bool
}

// A place is where a payload is said to be in the expanded data of a batch. The rest is as in [block.Row].
type place struct {
	batch                *batch
	offset, size, stored uint32
	depth                uint8
}

func placeOf(b *batch, offset int64, row block.Row) place {
	return place{b, uint32(offset), uint32(row.Size), uint32(row.Stored), uint8(row.Depth)}
}

var emptyPayload = events.RefTo(nil)

// newPack indexes the blocks of a file of this size. Those that reach past its end have been lost.
func newPack(source io.ReaderAt, size int64, blocks []block.Block) *Pack {
	count := 0
	for _, b := range blocks {
		count += b.Count()
	}
	p := &Pack{first: make(map[events.Digest]place, count), later: map[events.Digest][]place{}, written: blocks}
	p.damaged, p.orphans = map[events.Digest]bool{}, map[events.Digest][]version{}
	for _, b := range blocks {
		if b.End() <= size {
			p.index(source, b)
		}
	}
	return p
}

func (p *Pack) index(source io.ReaderAt, b block.Block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	owner := &batch{block: b, source: source}
	for offset, row := range b.Rows() {
		p.add(row.SHA256, placeOf(owner, offset, row))
	}
}

// reset forgets every place, when they are in a file that compaction has replaced.
func (p *Pack) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.first)
	clear(p.later)
	clear(p.orphans)
	p.written = nil
}

// add remembers a new copy, and with it the deltas that lacked it. The caller holds mu.
func (p *Pack) add(d events.Digest, at place) {
	p.remember(d, at)
	if orphans, waiting := p.orphans[d]; waiting {
		delete(p.orphans, d)
		for _, v := range orphans {
			p.add(v.ref.SHA256, v.at)
		}
	}
}

func (p *Pack) remember(d events.Digest, at place) {
	first, known := p.first[d]
	if !known || at.depth < first.depth {
		p.first[d], at = at, first
	}
	if !known {
		return
	}
	more := p.later[d]
	if len(more) == maxCopies-1 {
		more = slices.Delete(more, 0, 1)
	}
	p.later[d] = append(more, at)
}

func (p *Pack) forget(d events.Digest, at place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rest := slices.DeleteFunc(p.places(d), func(other place) bool { return other == at })
	delete(p.first, d)
	delete(p.later, d)
	p.damaged[d] = true
	for _, other := range rest {
		p.remember(d, other)
	}
}

func (p *Pack) places(d events.Digest) []place {
	if at, known := p.first[d]; known {
		return append([]place{at}, p.later[d]...)
	}
	return nil
}

// find returns the first place within this depth that claims to hold ref. The caller holds mu.
func (p *Pack) find(ref events.Ref, depth int) (place, bool) {
	fits := func(at place) bool { return int64(at.size) == ref.Size && int(at.depth) <= depth }
	if at, known := p.first[ref.SHA256]; !known || fits(at) {
		return at, known
	}
	if i := slices.IndexFunc(p.later[ref.SHA256], fits); i >= 0 {
		return p.later[ref.SHA256][i], true
	}
	return place{}, false
}

// locate is like find, but also looks through a store.
func (p *Pack) locate(ref events.Ref, depth int) (at place, found bool, err error) {
	err = p.search(ref.SHA256, true, func() bool {
		at, found = p.find(ref, depth)
		return found
	})
	return at, found, err
}

// search calls look under mu. Until that succeeds it loads more of a store: first
// what the index has for d, and then, if latest is set, what others have just published.
func (p *Pack) search(d events.Digest, latest bool, look func() bool) error {
	found := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return look()
	}
	if found() || p.store == nil {
		return nil
	}
	if err := p.store.find(d); err != nil || found() || !latest {
		return err
	}
	err := p.store.refresh()
	if err == nil {
		err = p.store.find(d)
	}
	found()
	return err
}

// Size returns the size of a payload, and whether the pack has it. Only reading proves either.
func (p *Pack) Size(d events.Digest) (int64, bool) {
	if d == emptyPayload.SHA256 {
		return 0, true
	}
	var places []place
	// A store that cannot be searched has no payload, and says why at the next read or put.
	_ = p.search(d, true, func() bool {
		places = p.places(d)
		return len(places) > 0
	})
	if len(places) == 0 {
		return 0, false
	}
	if slices.ContainsFunc(places, func(at place) bool { return at.size != places[0].size }) {
		// The smallest comes first, because disproving a claim costs its size.
		slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.size, b.size) })
		for _, at := range places {
			ref := events.Ref{SHA256: d, Size: int64(at.size)}
			if lost, err := p.Verify(context.Background(), []events.Ref{ref}); err == nil && len(lost) == 0 {
				return ref.Size, true
			}
		}
	}
	return int64(places[0].size), true
}

// blocks returns the blocks that have been written so far.
func (p *Pack) blocks() []block.Block {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.written)
}

// blockOf returns a batch's block, and whether it has been written. From then on the batch does not change.
func (p *Pack) blockOf(b *batch) (block.Block, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return b.block, b.block.Header != nil
}

func lostPayload(ref events.Ref) error {
	return refusal.New(refusal.Payload, "The payload %s of %d bytes is missing from %s, or is damaged.", ref.SHA256, ref.Size, packName)
}

func checkSize(size int64) error {
	if size > events.MaxFileSize {
		return refusal.New(refusal.Limit, "A payload of %d bytes is past the limit of 2 GiB.", size)
	}
	return nil
}
