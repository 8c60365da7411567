package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Fault is set only by tests. It is called before each write, sync, commit and rename, and its error becomes that step's.
var Fault func(step, path string) error

// Step runs one change to the file at path.
func Step(step, path string, change func() error) error {
	if Fault != nil {
		if err := Fault(step, path); err != nil {
			return &fs.PathError{Op: step, Path: path, Err: err}
		}
	}
	return change()
}

// Writer writes to a file from an offset onwards.
type Writer struct {
	File   *os.File
	Offset int64
	// Temporary says that the file will never be synced.
	Temporary bool
}

func (w *Writer) Write(data []byte) (n int, err error) {
	err = Step("write", w.File.Name(), func() error {
		n, err = w.File.WriteAt(data, w.Offset)
		return err
	})
	// The disk takes each full stretch while the next is being made, which leaves the sync less to wait for.
	const stretch = 2 << 20
	if from, to := w.Offset/stretch, (w.Offset+int64(n))/stretch; to > from && !w.Temporary {
		writeAhead(w.File, from*stretch, (to-from)*stretch)
	}
	w.Offset += int64(n)
	return n, err
}

// Sync makes a file's bytes durable.
func Sync(file *os.File) error { return Step("sync", file.Name(), file.Sync) }

// SyncDir makes the names in a directory durable, where the file system can.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := Sync(dir); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// Replace puts a file at path in one step, once fill has written it and it is
// synced. The name is durable only after [SyncDir]. The caller closes the file.
func Replace(path string, mode fs.FileMode, fill func(*os.File) error) (*os.File, error) {
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	_ = os.Remove(draft) // A crash may have left one. If it stays, the next line says why.
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if err = fill(file); err == nil {
		err = Sync(file)
	}
	if err == nil {
		err = Step("rename", path, func() error { return os.Rename(draft, path) })
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(draft)
		return nil, err
	}
	return Open(path, os.O_RDWR)
}

// Copy returns a fill for [Replace] that writes all of source.
func Copy(source io.Reader) func(*os.File) error {
	return func(file *os.File) error {
		_, err := io.Copy(&Writer{File: file}, source)
		return err
	}
}

// ErrIrregular says that a pipe, device or directory stands in a file's place.
var ErrIrregular = errors.New("not a regular file")

// Open opens an existing regular file. It never waits on a pipe or touches a device.
func Open(path string, flag int) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: ErrIrregular}
	}
	return os.OpenFile(path, flag|syscall.O_NONBLOCK, 0)
}

// Absent reports whether err says that no regular file is at a path.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrIrregular) || errors.Is(err, syscall.ELOOP)
}

// IsAt reports whether path still names the open file. Being open keeps the file's number from being reused.
func IsAt(file *os.File, path string) bool {
	held, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(held, named)
}
