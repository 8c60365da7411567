package journal

import (
	"slices"
	"sync"

	"github.com/autocode/autocode/journal/internal/block"
)

const (
	// The cache holds leastCache bytes, and grows to mostCache only for a reader who keeps coming back.
	leastCache = 6 << 20
	mostCache  = 12 << 20
	// A block that was twice among the last few to be evicted, and is wanted again, earns its room.
	lastFew     = 32
	cacheBlocks = 256
)

// A blockCache keeps the blocks that were used last, so that reading a tree in order expands each once.
type blockCache struct {
	mu sync.Mutex
	// recent has the oldest first.
	recent []*cachedBlock
	bytes  int64
	// evicted has the last few blocks to go, and grown is the room that their return has earned.
	evicted []*batch
	grown   int64
}

type cachedBlock struct {
	batch *batch
	size  int64
	data  func() ([]byte, error)
}

// expand returns a written block's data, which must not be changed. Of a damaged block it returns what comes before the damage.
func (c *blockCache) expand(b *batch) ([]byte, error) {
	data, err := c.entry(b).data()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.recent, c.bytes = nil, 0 // The disk's trouble may pass.
	}
	return data, err
}

func (c *blockCache) entry(b *batch) *cachedBlock {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, entry := range slices.Backward(c.recent) {
		if entry.batch == b {
			c.recent = append(slices.Delete(c.recent, i, i+1), entry)
			return entry
		}
	}
	entry := &cachedBlock{batch: b, size: b.block.Expanded()}
	entry.data = sync.OnceValues(func() ([]byte, error) {
		data, packed := make([]byte, entry.size, entry.size+block.Slack), borrow(0)
		defer buffers.Put(packed)
		n, err := b.block.Expand(b.source, data, packed)
		return data[:n], err
	})
	c.recent, c.bytes = append(c.recent, entry), c.bytes+entry.size
	if i := slices.Index(c.evicted, b); i >= 0 && slices.Contains(c.evicted[i+1:], b) {
		c.grown += entry.size
	}
	for c.bytes > min(leastCache+c.grown, mostCache) || len(c.recent) > cacheBlocks {
		c.evicted = append(c.evicted[max(0, len(c.evicted)-lastFew+1):], c.recent[0].batch)
		c.bytes -= c.recent[0].size
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	return entry
}
