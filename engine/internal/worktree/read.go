package worktree

import (
	"crypto/sha256"
	"errors"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// stale is a selected file or link whose content is not known, or not stored.
type stale struct {
	dir *directory
	*item
}

// readRun is short, so that the store gets files in about tree order.
const readRun = 16

// readStale gives every selected file and link its ref.
func (s *scan) readStale(top descriptor) error {
	files, progress := s.collect(nil, &s.top), &meter{report: s.progress}
	return inParallel(s.ctx, top, len(files), readRun, func(w *worker, i int) error {
		file := files[i]
		err := s.read(w, file, progress)
		if gone(err) && !errors.As(err, new(storeError)) {
			s.lose(file.item)
		} else if err != nil {
			return failure(actionOf(err), source.Join(file.dir.path, file.name), err)
		}
		progress.add(1, 0)
		return nil
	})
}

// storeError is an error of the store, which says nothing about the file.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func actionOf(err error) string {
	if errors.As(err, new(storeError)) {
		return "store"
	}
	return "read"
}

func (s *scan) collect(files []stale, d *directory) []stale {
	for i := range d.items {
		it := &d.items[i]
		if !it.selected {
			continue
		}
		if it.below != nil {
			files = s.collect(files, it.below)
			continue
		}
		if !it.current && len(s.written) > 0 {
			known := s.written[source.Join(d.path, it.name)]
			it.ref, it.current = known.ref, known.status == it.seen
		}
		if it.current && !s.comparing {
			_, it.current = s.store.Size(it.ref.SHA256)
		}
		if !it.current {
			files = append(files, stale{d, it})
		}
	}
	return files
}

func (s *scan) read(w *worker, file stale, progress *meter) error {
	dir, err := w.at(file.dir.path)
	if err != nil {
		return err
	}
	if file.seen.kind() == events.Symlink {
		return s.readLink(w, dir, file.item)
	}
	fd, before, err := dir.openFile(file.name)
	if err != nil {
		return err
	}
	defer fd.close()
	for attempt := 1; ; attempt++ {
		if before.size > events.MaxFileSize {
			return source.PastLimit(source.Join(file.dir.path, file.name), source.FileLimit)
		}
		now := fileClock()
		keep, err := s.load(w, fd, before.size, progress)
		after, statErr := fd.status()
		if statErr != nil {
			return statErr
		}
		if after != before && attempt < attempts && w.ctx.Err() == nil {
			before = after
			continue
		}
		if err != nil && after != before && w.ctx.Err() == nil {
			return errors.New("it keeps changing; stop what writes to it, or leave it out with --exclude")
		} else if err != nil {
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
func (s *scan) load(w *worker, fd descriptor, size int64, progress *meter) (keep func() (events.Ref, error), err error) {
	if size <= streamAbove {
		w.buffer = slices.Grow(w.buffer[:0], int(size))
		data, err := fd.fill(w.buffer[:size])
		progress.add(0, size)
		return func() (events.Ref, error) { return s.put(data) }, err
	}
	var ref events.Ref
	section := io.NewSectionReader(fd, 0, size)
	stream := &watched{Reader: section, ctx: w.ctx, meter: progress, uncounted: size}
	if s.comparing {
		hash := sha256.New()
		ref.Size, err = io.Copy(hash, stream)
		ref.SHA256 = events.Digest(hash.Sum(nil))
	} else if ref, err = s.store.PutFrom(struct {
		io.Reader
		io.Seeker
	}{stream, section}); err != nil {
		err = storeError{err}
	}
	return func() (events.Ref, error) { return ref, nil }, err
}

func (s *scan) put(data []byte) (events.Ref, error) {
	if s.comparing {
		return events.RefTo(data), nil
	}
	ref, err := s.store.Put(data)
	if err != nil {
		return ref, storeError{err}
	}
	return ref, nil
}

// readLink needs no second look: a link never changes, and another in its place has another status.
func (s *scan) readLink(w *worker, dir descriptor, it *item) error {
	w.buffer = slices.Grow(w.buffer[:0], maxTarget+1)
	var n int
	err := uninterrupted(func() (err error) {
		n, err = unix.Readlinkat(int(dir), it.name, w.buffer[:maxTarget+1])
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
	it.ref, err = s.put(w.buffer[:n])
	it.current = err == nil && it.seen.settled(s.now)
	return err
}

// maxTarget is the length of the longest target that a link may have.
const maxTarget = 4096

// streamAbove is the size past which a file is never held in memory.
const streamAbove = 2 << 20
