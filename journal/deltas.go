package journal

import (
	"io"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/delta"
)

// When a version lies as deep as deepest, the next is a delta against the root of its
// lineage instead. That keeps reads short, and costs far less than a whole copy.
const deepest = 48

// liveDepth is the same bound while a run is recorded. Then each level costs a block to read, which a small payload does not repay.
func liveDepth(size int64) int { return int(min(max(size>>12, 2), deepest)) }

// worthTrying is false where a delta, which starts with its base's name, could not pay or would lie too deep.
func worthTrying(ref, previous events.Ref) bool {
	const least = 128
	return ref.Size >= least && previous.Size >= ref.Size/2 && previous.Size-ref.Size <= block.MaxShared
}

// makeDelta spells the payload ref, which target gives, against base. It reports whether that worked and saves at least half.
func makeDelta(ref events.Ref, target io.Reader, base block.Row, open func(events.Ref) (io.ReadCloser, error)) (row block.Row, data []byte, made bool) {
	source, err := open(base.Ref)
	if err != nil {
		return row, nil, false
	}
	defer source.Close()
	if data, err = delta.Encode(base.Ref, source, ref.Size, target, min(ref.Size/2, block.MaxShared)); err != nil {
		return row, nil, false
	}
	d, _ := delta.Parse(data)
	row = block.Row{Ref: ref, Stored: int64(len(data)), Depth: base.Depth + d.Steps(ref.Size)}
	return row, data, row.Depth <= block.MaxDepth
}
