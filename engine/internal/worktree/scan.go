package worktree

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// scan is one look at the disk. Each directory is updated by one goroutine.
type scan struct {
	*Workspace
	ctx       context.Context
	comparing bool
	// now is the file clock from before the first look.
	now   int64
	group *errgroup.Group

	entries, bytes, patternBytes atomic.Int64
	// unsteady says that a name vanished or changed its kind. It counts as absent unless the scan is repeated.
	unsteady atomic.Bool
}

// worthAGoroutine is the number of items from which a directory pays for one.
const worthAGoroutine = 48

func (s *scan) run(top descriptor, pins events.Ref) error {
	outer := s.ctx
	defer func() { s.ctx = outer }()
	s.group, s.ctx = errgroup.WithContext(outer)
	s.group.SetLimit(min(4*runtime.GOMAXPROCS(0), 16))
	s.group.Go(func() error { return s.directory(&s.top, top, pins, nil, 0) })
	return s.group.Wait()
}

func (s *scan) directory(d *directory, fd descriptor, pins events.Ref, above *scope, inherited traits) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if err := s.refresh(d, fd); err != nil {
		return failure("read", d.path, err)
	}
	if err := s.pin(d, pins); err != nil {
		return err
	}
	if err := s.govern(d, fd, above, inherited); err != nil {
		return err
	}
	var found source.Extent
	rest := d.pins
	for i := range d.items {
		it := &d.items[i]
		var pin events.TreeEntry
		for len(rest) > 0 && pin.Kind == 0 && rest[0].Name <= it.name {
			if rest[0].Name == it.name {
				pin = rest[0]
			}
			rest = rest[1:]
		}
		if err := s.item(d, fd, it, pin); err != nil {
			return err
		}
		if it.selected && it.below == nil {
			found.Add(source.Extent{Entries: 1, Bytes: it.seen.size})
		} else if it.selected && !it.traits.hide() {
			found.Entries++
		}
	}
	// The fold counts exactly. This is to stop before reading a tree that it must refuse.
	total := source.Extent{Entries: s.entries.Add(found.Entries), Bytes: s.bytes.Add(found.Bytes)}
	if limit := total.Exceeded(); limit != "" {
		return source.PastLimit(d.path, limit)
	}
	return nil
}

// refresh lists a directory unless it is known to hold the same names.
func (s *scan) refresh(d *directory, fd descriptor) error {
	now, err := fd.status()
	if err != nil || now == d.listed {
		return err
	}
	d.listed = status{}
	if err := d.list(fd); gone(err) {
		d.items = nil
		s.unsteady.Store(true)
	} else if err != nil {
		return err
	} else if now.settled(s.now) {
		d.listed = now
	}
	return nil
}

func (s *scan) pin(d *directory, ref events.Ref) (err error) {
	if ref == d.pinned {
		return nil
	}
	pins := d.tree
	if ref != d.ref || ref.IsZero() {
		if pins, err = source.LoadNode(s.store, d.path, ref); err != nil {
			return err
		}
	}
	d.pins, d.pinned = pins, ref
	d.pinsGovern = slices.ContainsFunc(pins, func(e events.TreeEntry) bool { return governs(e.Name) })
	return nil
}

// item decides whether a name is selected, and looks at it if so. Under an
// unchanged listing no name has changed its type, so the others cost nothing.
func (s *scan) item(d *directory, fd descriptor, it *item, pin events.TreeEntry) (err error) {
	looked := !it.typed
	if looked {
		if err := s.look(d, fd, it); err != nil {
			return err
		}
	}
	kind := it.seen.kind()
	if kind == events.Directory {
		if it.selected = s.enters(d, it, pin); !it.selected {
			return nil
		}
		return s.descend(d, fd, it, pin)
	}
	if it.selected, err = s.selects(d, fd, it, pin); err != nil || !it.selected {
		return err
	}
	if !looked {
		if err := s.look(d, fd, it); err != nil {
			return err
		}
		if now := it.seen.kind(); now != kind && (!isRegular(now) || !isRegular(kind)) {
			s.lose(it)
		}
	}
	if it.seen.size > events.MaxFileSize {
		return source.PastLimit(source.Join(d.path, it.name), source.FileLimit)
	}
	return nil
}

func (s *scan) look(d *directory, fd descriptor, it *item) error {
	now, err := fd.stat(it.name)
	switch {
	case gone(err):
		s.lose(it)
	case err != nil:
		return failure("read", source.Join(d.path, it.name), err)
	default:
		it.observe(now)
		it.typed = true
	}
	return nil
}

// lose forgets a name that is no longer what the listing said.
func (s *scan) lose(it *item) {
	*it = item{name: it.name}
	s.unsteady.Store(true)
}

func (s *scan) descend(d *directory, parent descriptor, it *item, pin events.TreeEntry) error {
	if it.below == nil {
		it.below = &directory{path: source.Join(d.path, it.name), depth: d.depth + 1, weight: worthAGoroutine}
	}
	below := it.below
	if below.depth > events.MaxTreeDepth {
		return source.PastLimit(below.path, source.DepthLimit)
	}
	fd, err := parent.openDir(it.name)
	if gone(err) {
		s.lose(it)
		return nil
	} else if err != nil {
		return failure("read", below.path, err)
	}
	var pins events.Ref
	if pin.Kind == events.Directory {
		pins = pin.Ref
	}
	above, inherited := d.scope, it.traits&heritable
	visit := func() error {
		defer fd.close()
		return s.directory(below, fd, pins, above, inherited)
	}
	if below.weight >= worthAGoroutine && s.group.TryGo(visit) {
		return nil
	}
	return visit()
}
