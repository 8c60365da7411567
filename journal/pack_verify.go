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

// A claim is a payload and the place that is said to hold it.
type claim struct {
	ref events.Ref
	at  place
}

// Verify hashes each payload from the file, expanding few blocks twice. Lost are
// those that are missing, damaged or of another size, once each and in the order given.
func (p *Pack) Verify(ctx context.Context, refs []events.Ref) (lost []events.Ref, err error) {
	var doubted, deltas []events.Ref
	// held says of each ref whether it is yet to be found lost.
	held := make(map[events.Ref]bool, len(refs))
	for _, ref := range refs {
		if err := checkSize(ref.Size); err != nil {
			return nil, err
		}
		if !held[ref] && ref != emptyPayload {
			doubted = append(doubted, ref)
		}
		held[ref] = true
	}
	// A bad copy is forgotten, so the next round tries another.
	for len(doubted) > 0 {
		claims := map[*batch][]claim{}
		for _, ref := range doubted {
			switch at, found, err := p.locate(ref, block.MaxDepth); {
			case err != nil:
				return nil, err
			case !found:
				held[ref] = false
			case at.depth > 0:
				deltas = append(deltas, ref)
			default:
				claims[at.batch] = append(claims[at.batch], claim{ref, at})
			}
		}
		if doubted, err = p.checkAll(ctx, claims); err != nil {
			return nil, err
		}
	}
	if err := p.checkDeltas(ctx, deltas, func(ref events.Ref) { held[ref] = false }); err != nil {
		return nil, err
	}
	for _, ref := range refs {
		if !held[ref] {
			lost, held[ref] = append(lost, ref), true
		}
	}
	return lost, ctx.Err()
}

// checkDeltas goes in the order of the roots, so that the block of each is expanded once.
func (p *Pack) checkDeltas(ctx context.Context, refs []events.Ref, reject func(events.Ref)) error {
	roots := make(map[events.Ref]int64, len(refs))
	for _, ref := range refs {
		l, err := p.trace(ref)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if l != nil {
			root, _ := p.blockOf(l.root().at.batch)
			roots[ref] = root.Offset
		}
	}
	slices.SortStableFunc(refs, func(a, b events.Ref) int { return cmp.Compare(roots[a], roots[b]) })
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(refs, 1+len(refs)/block.Workers()) {
		group.Go(func() error {
			for _, ref := range share {
				if l, err := p.verified(ctx, ref); err != nil {
					return err
				} else if l == nil {
					mu.Lock()
					reject(ref)
					mu.Unlock()
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// checkAll leaves out the batches that are still in memory, whose payloads were hashed as they were put.
func (p *Pack) checkAll(ctx context.Context, claims map[*batch][]claim) (bad []events.Ref, err error) {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(block.Workers())
	for b, inBlock := range claims {
		if _, written := p.blockOf(b); !written {
			continue
		}
		group.Go(func() error {
			return checkBlock(ctx, b, inBlock, func(c claim) {
				p.forget(c.ref.SHA256, c.at)
				mu.Lock()
				defer mu.Unlock()
				bad = append(bad, c.ref)
			})
		})
	}
	err = group.Wait()
	return bad, err
}

// checkBlock expands a shared block in memory, and streams any other, which has one payload.
func checkBlock(ctx context.Context, b *batch, claims []claim, reject func(claim)) error {
	size := b.block.Expanded()
	if size > block.MaxShared {
		data := b.block.Open(b.source)
		defer data.Close()
		err := newChecker(claims[0].ref).drain(ctx, data)
		if errors.Is(err, block.ErrDamaged) {
			reject(claims[0])
			return nil
		}
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	data, packed := borrow(int(size)+block.Slack), borrow(0)
	defer buffers.Put(data)
	defer buffers.Put(packed)
	n, err := b.block.Expand(b.source, (*data)[:size], packed)
	for _, c := range claims {
		if end := int(c.at.offset + c.at.size); err == nil && (end > n || events.Sum((*data)[c.at.offset:end]) != c.ref.SHA256) {
			reject(c)
		}
	}
	return err
}
