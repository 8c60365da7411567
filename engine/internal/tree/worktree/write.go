package worktree

import (
	"crypto/rand"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// placement is a file or link to write, whose directory exists.
type placement struct {
	*source.Change
	// occupied says that an older version must go first. Anything else under the name is a collision.
	occupied bool
	result   status
}

const minWriteRun = 64

func (r *restore) writeAll(files []placement) error {
	date := unix.NsecToTimespec(r.clock.date(files, time.Now()).UnixNano())
	progress := &meter{report: r.progress}
	// Long runs keep the workers in different blocks of the store.
	run := max(minWriteRun, len(files)/32)
	err := inParallel(r.ctx, r.top, len(files), run, func(w *worker, i int) error {
		if err := r.write(w, &files[i], date, progress); err != nil {
			return writeFailure(files[i].Path, err)
		}
		return nil
	})
	if r.written == nil {
		r.written = make(map[string]content, len(files))
	}
	now := fileClock()
	for _, file := range files {
		if file.result != (status{}) && file.result.settled(now) {
			r.written[file.Path] = content{file.result, file.New.Ref}
		} else {
			delete(r.written, file.Path)
		}
	}
	return err
}

// write always makes a new file, so that other hard links to the old one keep their bytes.
func (r *restore) write(w *worker, file *placement, date unix.Timespec, progress *meter) error {
	path, name := source.Split(file.Path)
	dir, err := w.at(path)
	if err != nil {
		return err
	}
	size := file.New.Ref.Size
	switch {
	case file.New.Kind == events.Symlink:
		err = r.writeLink(dir, name, file)
	case size <= streamAbove:
		err = r.writeSmall(dir, name, file)
	default:
		err, size = r.writeLarge(w, dir, name, file, progress), 0
	}
	if errors.Is(err, unix.EEXIST) {
		if st, statErr := dir.stat(name); statErr == nil {
			if alias, _ := new(spellings).alias(dir, path, name, st); alias != "" {
				return collision(file.Path, alias)
			}
		}
	}
	if err != nil {
		return err
	}
	progress.add(1, size)
	if err := dir.setTime(name, date); err != nil {
		return err
	}
	st, err := dir.stat(name)
	if err == nil && st.size == file.New.Ref.Size {
		file.result = st
	}
	return err
}

func (p *placement) vacate(dir descriptor, name string) error {
	if !p.occupied {
		return nil
	}
	if err := dir.unlink(name, 0); !gone(err) {
		return err
	}
	return nil
}

func (r *restore) writeLink(dir descriptor, name string, file *placement) error {
	target, err := source.ReadTarget(r.store, file.Path, file.New.Ref)
	if err != nil {
		return err
	}
	if err := file.vacate(dir, name); err != nil {
		return err
	}
	return uninterrupted(func() error { return unix.Symlinkat(target, int(dir), name) })
}

func (r *restore) writeSmall(dir descriptor, name string, file *placement) error {
	data, err := r.store.Read(file.New.Ref)
	if err != nil {
		return err
	}
	if err := file.vacate(dir, name); err != nil {
		return err
	}
	return create(dir, name, file.New.Kind, func(fd descriptor) error {
		_, err := fd.Write(data)
		return err
	})
}

// writeLarge uses another name until the end of the stream, when its bytes are verified.
func (r *restore) writeLarge(w *worker, dir descriptor, name string, file *placement, progress *meter) error {
	payload, err := r.store.Open(file.New.Ref)
	if err != nil {
		return err
	}
	defer payload.Close()
	partial := ".autocode-partial-" + rand.Text()
	err = create(dir, partial, file.New.Kind, func(fd descriptor) error {
		if w.buffer == nil {
			w.buffer = make([]byte, 256<<10)
		}
		_, err := io.CopyBuffer(fd, &watched{Reader: payload, ctx: w.ctx, meter: progress, uncounted: file.New.Ref.Size}, w.buffer)
		return err
	})
	if err != nil {
		return err
	}
	if err = file.vacate(dir, name); err == nil {
		if _, statErr := dir.stat(name); statErr == nil {
			err = unix.EEXIST
		} else {
			err = uninterrupted(func() error { return unix.Renameat(int(dir), partial, int(dir), name) })
		}
	}
	if err != nil {
		_ = dir.unlink(partial, 0)
	}
	return err
}

// create makes a new file, and removes it again unless it was filled to the end.
func create(dir descriptor, name string, kind events.Kind, fill func(descriptor) error) error {
	mode := uint32(0o666)
	if kind == events.Executable {
		mode = 0o777
	}
	fd, err := dir.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(fd), unix.Close(int(fd))); err != nil {
		_ = dir.unlink(name, 0)
	}
	return err
}
