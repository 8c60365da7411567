package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
)

// A claim says that the payload with this number lies at this offset in a block.
type claim struct{ number, offset uint32 }

// A verification is one call of [Pack.Verify]. It names payloads by their number in refs, which costs far less than a map of them.
type verification struct {
	pack *Pack
	refs []events.Ref

	mu sync.Mutex
	// doubted are the payloads of which a copy proved bad, and lost those that have no other.
	doubted, lost []uint32
}

// Verify hashes each payload from the file, expanding few blocks twice. Lost are
// those that are missing, damaged or of another size, once each and in the order given.
func (p *Pack) Verify(ctx context.Context, refs []events.Ref) (lost []events.Ref, err error) {
	v := verification{pack: p, refs: refs, doubted: make([]uint32, 0, len(refs))}
	for number, ref := range refs {
		if err := checkSize(ref.Size); err != nil {
			return nil, err
		}
		if ref != emptyPayload {
			v.doubted = append(v.doubted, uint32(number))
		}
	}
	// A bad copy is forgotten, so the next round tries another.
	for len(v.doubted) > 0 {
		if err := v.round(ctx); err != nil {
			return nil, err
		}
	}
	slices.Sort(v.lost)
	listed := map[events.Ref]bool{}
	for _, number := range v.lost {
		if ref := refs[number]; !listed[ref] {
			lost, listed[ref] = append(lost, ref), true
		}
	}
	return lost, ctx.Err()
}

func (v *verification) note(list *[]uint32, number uint32) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*list = append(*list, number)
}

// round tries one copy of each doubted payload.
func (v *verification) round(ctx context.Context) error {
	claims := map[*batch][]claim{}
	var deltas []uint32
	for _, number := range v.doubted {
		switch at, found, err := v.pack.locate(v.refs[number], block.MaxDepth); {
		case err != nil:
			return err
		case !found:
			v.lost = append(v.lost, number)
		case at.depth > 0:
			deltas = append(deltas, number)
		default:
			claims[at.batch] = append(claims[at.batch], claim{number, at.offset})
		}
	}
	v.doubted = nil
	group, each := errgroup.WithContext(ctx)
	group.SetLimit(block.Workers())
	for b, inBlock := range claims {
		// What is still in memory was hashed as it was put.
		if _, written := v.pack.blockOf(b); written {
			group.Go(func() error { return v.checkBlock(each, b, inBlock) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return v.checkDeltas(ctx, deltas)
}

// checkBlock expands a shared block in memory, and streams any other, which has one payload.
func (v *verification) checkBlock(ctx context.Context, b *batch, claims []claim) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var right func(events.Ref, uint32) bool
	if size := b.block.Expanded(); size > block.MaxShared {
		data := b.block.Open(b.source)
		defer data.Close()
		err := newChecker(v.refs[claims[0].number]).drain(ctx, data)
		if !errors.Is(err, block.ErrDamaged) {
			return err
		}
		right = func(events.Ref, uint32) bool { return false }
	} else {
		data, packed := borrow(int(size)+block.Slack), borrow(0)
		defer buffers.Put(data)
		defer buffers.Put(packed)
		n, err := b.block.Expand(b.source, (*data)[:size], packed)
		if err != nil {
			return err
		}
		right = func(ref events.Ref, offset uint32) bool {
			end := int64(offset) + ref.Size
			return end <= int64(n) && events.Sum((*data)[offset:end]) == ref.SHA256
		}
	}
	for _, c := range claims {
		if ref := v.refs[c.number]; !right(ref, c.offset) {
			v.pack.forget(ref.SHA256, placeOf(b, int64(c.offset), block.Whole(ref)))
			v.note(&v.doubted, c.number)
		}
	}
	return nil
}

// checkDeltas goes in the order of the roots, so that the block of each is expanded once.
func (v *verification) checkDeltas(ctx context.Context, numbers []uint32) error {
	roots := make(map[uint32]int64, len(numbers))
	for _, number := range numbers {
		l, err := v.pack.trace(v.refs[number])
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if l != nil {
			root, _ := v.pack.blockOf(l.root().at.batch)
			roots[number] = root.Offset
		}
	}
	slices.SortStableFunc(numbers, func(a, b uint32) int { return cmp.Compare(roots[a], roots[b]) })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(block.Workers())
	// There are more shares than workers, because a directory's delta is far quicker to check than a file's.
	for share := range slices.Chunk(numbers, 1+len(numbers)/(8*block.Workers())) {
		group.Go(func() error {
			for _, number := range share {
				if l, err := v.pack.verified(ctx, v.refs[number]); err != nil {
					return err
				} else if l == nil {
					v.note(&v.lost, number)
				}
			}
			return nil
		})
	}
	return group.Wait()
}
