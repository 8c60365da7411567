package worktree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/events"
)

// stale is a selected file or link whose content is not known, or not stored.
type stale struct {
	place
	// previous is the payload at the same path in the pinned source, of which this is a new version.
	previous events.Ref
}

// checkContent has a selected file read, unless what it holds is known and, for a capture, stored.
func (v *visit) checkContent(it *item, pin events.TreeEntry) {
	if !it.current && len(v.written) > 0 {
		if known := v.written[v.pathOf(it)]; known.status == it.seen {
			it.ref, it.current = known.ref, true
			v.changed()
		}
	}
	if it.current && !v.comparing && (!v.trustsPrevious || pin.Ref != it.ref) {
		_, it.current = v.store.Size(it.ref.SHA256)
	}
	if it.current {
		return
	}
	if pin.Kind == events.Directory {
		pin.Ref = events.Ref{}
	}
	v.changed()
	v.stale = append(v.stale, stale{place{v.directory, it}, pin.Ref})
}

// readRun is short, so that the store gets files in about tree order.
const readRun = 16

// readStale gives every selected file and link its ref.
func (s *scan) readStale(top descriptor) error {
	files, progress := s.top.takeStale(nil), &meter{report: s.progress}
	return inParallel(s.ctx, top, len(files), readRun, func(w *worker, i int) error {
		file := files[i]
		err := s.read(w, file, progress)
		progress.add(1, 0)
		switch {
		case err == nil:
			return nil
		case w.ctx.Err() != nil:
			return w.ctx.Err()
		case errors.As(err, new(storeError)):
			return failure("store", file.dir.pathOf(file.item), err)
		case gone(err):
			s.lose(file.item)
			return nil
		}
		return s.survive(file.place, failure("read", file.dir.pathOf(file.item), err))
	})
}

// takeStale appends the stale files in and below d that are still selected, in tree order.
func (d *directory) takeStale(files []stale) []stale {
	for i := 0; i < len(d.items) && len(d.children)+len(d.stale) > 0; i++ {
		it := &d.items[i]
		if len(d.stale) > 0 && d.stale[0].item == it {
			if it.selected {
				files = append(files, d.stale[0])
			}
			d.stale = d.stale[1:]
		} else if below := d.below(it); below != nil {
			files = below.takeStale(files)
		}
	}
	d.stale = nil
	return files
}

// storeError is an error of the store, which says nothing about the file.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

var errKeepsChanging = errors.New("it keeps changing")

func (s *scan) read(w *worker, file stale, progress *meter) error {
	dir, err := w.at(file.dir.path)
	if err != nil {
		return err
	}
	if file.seen.kind() == events.Symlink {
		return s.readLink(w, dir, file)
	}
	fd, err := dir.open(file.dir.name(file.item), readOnly, 0)
	if err != nil {
		return err
	}
	defer fd.close()
	// The scan's look serves as the one before the read. If the name has come to
	// stand for something else since, the look after the read differs from it.
	before := file.seen
	for attempt := 1; ; attempt++ {
		now := fileClock()
		keep, err := s.load(w, fd, before.size, file.previous, progress)
		after, statErr := fd.status()
		switch {
		case statErr != nil:
			return statErr
		case !isRegular(after.kind()):
			return unix.ENOENT
		case after.size > s.maxFile:
			return s.tooLarge(file.dir.pathOf(file.item))
		case after != before && attempt <= attempts && w.ctx.Err() == nil:
			before = after
			continue
		case after != before && (err != nil || s.selection.Lenient):
			return fmt.Errorf("%w; stop what writes to it, or leave it out with --exclude", errKeepsChanging)
		case err != nil:
			return err
		}
		file.seen = after
		file.ref, err = keep()
		file.current = err == nil && after == before && before.settled(now)
		return err
	}
}

// load reads a file once. Calling keep names those bytes, and has them stored.
// A small file is stored only then, so that a torn read does not take up room.
func (s *scan) load(w *worker, fd descriptor, size int64, previous events.Ref, progress *meter) (keep func() (events.Ref, error), err error) {
	if size <= streamAbove {
		w.buffer = slices.Grow(w.buffer[:0], int(size))
		data, err := fd.fill(w.buffer[:size])
		progress.add(0, size)
		return func() (events.Ref, error) { return s.put(data, previous) }, err
	}
	var ref events.Ref
	section := io.NewSectionReader(fd, 0, size)
	stream := &watched{Reader: section, ctx: w.ctx, meter: progress, uncounted: size}
	if s.comparing {
		hash := sha256.New()
		ref.Size, err = io.Copy(hash, stream)
		ref.SHA256 = events.Digest(hash.Sum(nil))
	} else if ref, err = s.store.PutVersionFrom(struct {
		io.Reader
		io.Seeker
	}{stream, section}, previous); err != nil && !stream.failed {
		err = storeError{err}
	}
	return func() (events.Ref, error) { return ref, nil }, err
}

func (s *scan) put(data []byte, previous events.Ref) (events.Ref, error) {
	if s.comparing {
		return events.RefTo(data), nil
	}
	ref, err := s.store.PutVersion(data, previous)
	if err != nil {
		return ref, storeError{err}
	}
	return ref, nil
}

// readLink needs no second look: a link never changes, and another in its place has another status.
func (s *scan) readLink(w *worker, dir descriptor, it stale) error {
	w.buffer = slices.Grow(w.buffer[:0], maxTarget+1)
	var n int
	err := uninterrupted(func() (err error) {
		n, err = unix.Readlinkat(int(dir), it.dir.name(it.item), w.buffer[:maxTarget+1])
		return err
	})
	switch {
	case errors.Is(err, unix.EINVAL):
		return unix.ENOENT
	case err != nil:
		return err
	case n == 0 || n > maxTarget:
		return errors.New("the link's target is empty or longer than 4096 bytes; remove it, or leave it out with --exclude")
	}
	it.ref, err = s.put(w.buffer[:n], it.previous)
	it.current = err == nil && it.seen.settled(s.now)
	return err
}

// maxTarget is the length of the longest target that a link may have.
const maxTarget = 4096

// streamAbove is the size past which a file is never held in memory.
const streamAbove = 2 << 20
