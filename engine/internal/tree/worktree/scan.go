package worktree

import (
	"context"
	"io/fs"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// scan is one look at the disk. Each directory is updated by one goroutine.
type scan struct {
	*Worktree
	ctx       context.Context
	comparing bool
	// only holds the paths to look at, with the directories above them. It is nil for the whole tree.
	only map[string]bool
	// now is the file clock from before the first look.
	now   int64
	group *errgroup.Group

	entries, bytes, patternBytes atomic.Int64
	// unsteady says that a name vanished or changed its kind. It counts as absent unless the scan is repeated.
	unsteady atomic.Bool

	// omitted holds what was selected and then could not, or must not, be captured.
	omitted   []omission
	omittedMu sync.Mutex
}

// place is an item and the directory that lists it. The zero value is the top of the workspace.
type place struct {
	dir *directory
	*item
}

// visit is a scan's work in one directory.
type visit struct {
	*scan
	*directory
	fd descriptor
	// pins is the directory's tree in the pinned source. It is not loaded while
	// pinsAreItems says that the items, as they were last folded, tell the same.
	pins         events.Tree
	pinsAreItems bool
	keptOut      pathsBelow
}

const (
	// worthAGoroutine is the number of items from which a directory pays for one.
	worthAGoroutine = 24
	// maxScanners is far above the number of cores, so that none runs out of work before the scan ends.
	maxScanners = 32
)

func (s *scan) run(top descriptor, pins events.Ref) error {
	outer := s.ctx
	defer func() { s.ctx = outer }()
	s.group, s.ctx = errgroup.WithContext(outer)
	s.group.SetLimit(maxScanners)
	s.top.pinned = pins
	s.group.Go(func() error {
		now, err := top.status()
		if err != nil {
			return failure("read", "", err)
		}
		return s.enter(place{}, s.top, top, now, s.outermost, 0)
	})
	return s.group.Wait()
}

// enter scans the directory d, which its parent lists as self, and whose status is now.
func (s *scan) enter(self place, d *directory, fd descriptor, now status, above *scope, inherited traits) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	v := visit{scan: s, directory: d, fd: fd}
	if s.sticky {
		v.keptOut = s.keptOut.below(d.path)
	}
	d.stale, d.mode = nil, fs.FileMode(now.mode).Perm()
	if err := v.loadPins(now != d.listed || s.comparing && d.governed); err != nil {
		return err
	}
	if err := v.refresh(now); err != nil {
		return s.survive(self, failure("read", d.path, err))
	}
	if err := v.govern(above, inherited); err != nil {
		return err
	}
	var found source.Extent
	for i := range d.items {
		it := &d.items[i]
		if s.only != nil && !s.only[d.pathOf(it)] {
			continue
		}
		if err := v.examineItem(it, v.nextPin(it)); err != nil {
			return err
		}
		if it.selected && !it.seen.isDir() {
			found.Add(source.Extent{Entries: 1, Bytes: it.seen.size})
		} else if it.selected && (s.selection.Lenient || !it.verdict.hide()) {
			found.Entries++
		}
	}
	// The fold counts exactly. This is to stop before reading a tree that it must refuse.
	total := source.Extent{Entries: s.entries.Add(found.Entries), Bytes: s.bytes.Add(found.Bytes)}
	if limit := total.Exceeded(); limit != "" && !s.selection.Lenient {
		return source.PastLimit(d.path, limit)
	}
	if d.listingSize() > events.MaxDocument {
		return s.survive(self, source.PastLimit(d.path, source.NodeLimit))
	}
	return nil
}

// loadPins reads the pinned tree, unless the items can stand in for it. They cannot if it is needed whole.
func (v *visit) loadPins(whole bool) (err error) {
	switch {
	case v.pinned != v.ref || v.ref.IsZero():
		v.pins, err = source.LoadNode(v.store, v.path, v.pinned)
	case whole:
		v.pins = v.tree()
	default:
		v.pinsAreItems = true
	}
	return err
}

// nextPin returns an item's entry in the pinned source, or zero. It must be called for the items in order, before each is touched.
func (v *visit) nextPin(it *item) events.TreeEntry {
	if v.pinsAreItems && it.folded != 0 {
		return v.entry(it)
	}
	for name := v.name(it); len(v.pins) > 0 && v.pins[0].Name <= name; v.pins = v.pins[1:] {
		if v.pins[0].Name == name {
			return v.pins[0]
		}
	}
	return events.TreeEntry{}
}

// refresh lists a directory unless it is known to hold the same names.
func (v *visit) refresh(now status) error {
	if now == v.listed {
		return nil
	}
	v.listed = status{}
	names, err := v.fd.names()
	switch {
	case gone(err):
		names = nil
		v.unsteady.Store(true)
	case err != nil:
		return err
	case now.settled(v.now):
		v.listed = now
	}
	v.list(names)
	return nil
}

// examineItem decides whether a name is selected, and looks at it if so. Under
// an unchanged listing no name has changed its type, so the others cost nothing.
func (v *visit) examineItem(it *item, pin events.TreeEntry) (err error) {
	here, looked := place{v.directory, it}, !it.typed
	it.selected, it.verdict = false, 0
	if looked {
		if err := v.look(it); err != nil {
			return v.survive(here, err)
		}
	}
	kind := it.seen.kind()
	if kind == 0 {
		return nil
	}
	if v.isOutput(it.seen) {
		v.omit(omission{place: here})
		return nil
	}
	if err := v.judge(it); err != nil {
		return err
	}
	if kind == events.Directory {
		if it.selected = v.enters(it, pin); !it.selected {
			return nil
		}
		return v.descend(it, pin)
	}
	if it.selected, err = v.selects(it, pin); err == nil && it.selected && !looked {
		err = v.look(it)
	}
	if err != nil || !it.selected {
		return v.survive(here, err)
	}
	if now := it.seen.kind(); now != kind && (!isRegular(now) || !isRegular(kind)) {
		v.changed()
		v.lose(it)
		return nil
	}
	if it.seen.size > v.maxFile {
		return v.survive(here, v.tooLarge(v.pathOf(it)))
	}
	v.checkContent(it, pin)
	return nil
}

func (v *visit) look(it *item) error {
	now, err := v.fd.statTerminated(v.terminatedName(it))
	switch {
	case err == nil:
		v.observe(it, now)
	case gone(err):
		v.changed()
		v.lose(it)
	default:
		return failure("read", v.pathOf(it), err)
	}
	return nil
}

// lose forgets a name that is no longer what the listing said. Its directory must be marked as changed.
func (s *scan) lose(it *item) {
	*it = item{nameAt: it.nameAt, nameLen: it.nameLen}
	s.unsteady.Store(true)
}

func (v *visit) descend(it *item, pin events.TreeEntry) error {
	here, name := place{v.directory, it}, v.name(it)
	below := v.children[name]
	if below == nil {
		below = v.cache.directory(v.pathOf(it), v.depth+1)
		if v.children == nil {
			v.children = map[string]*directory{}
		}
		v.children[name] = below
	}
	if below.depth > events.MaxTreeDepth || below.depth == events.MaxTreeDepth && v.selection.Lenient {
		return v.survive(here, source.PastLimit(below.path, source.DepthLimit))
	}
	fd, now, err := v.openBelow(it)
	if gone(err) {
		v.changed()
		v.lose(it)
		return nil
	} else if err != nil {
		return v.survive(here, failure("read", below.path, err))
	}
	if below.pinned = (events.Ref{}); pin.Kind == events.Directory {
		below.pinned = pin.Ref
	}
	s, above, inherited := v.scan, v.scope, it.verdict&heritable
	enter := func() error {
		defer fd.close()
		return s.enter(here, below, fd, now, above, inherited)
	}
	if below.weight >= worthAGoroutine && s.group.TryGo(enter) {
		return nil
	}
	return enter()
}

// openBelow opens the directory that an item names, and gives its status.
func (v *visit) openBelow(it *item) (descriptor, status, error) {
	fd, err := v.fd.open(v.name(it), searchOnly|unix.O_DIRECTORY, 0)
	if err != nil {
		return -1, status{}, err
	}
	now, err := fd.status()
	if err != nil {
		fd.close()
	}
	return fd, now, err
}
