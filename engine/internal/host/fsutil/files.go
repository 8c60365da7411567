package fsutil

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/autocode/autocode/events"
)

// ErrNotRegular says that a folder, a FIFO or a device stands where a file should.
var ErrNotRegular = errors.New("it is not a regular file")

// OpenRegular opens a regular file, which is private if it is created. It never waits, as opening a FIFO would.
func OpenRegular(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}, file.Close())
	}
	return file, nil
}

// ReadRegular returns at most the first limit bytes of a regular file.
func ReadRegular(path string, limit int64) ([]byte, error) {
	file, err := OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// ReadSmall returns the first MiB of a regular file, or nothing if it cannot be read.
func ReadSmall(path string) []byte {
	content, _ := ReadRegular(path, events.MaxText)
	return content
}

// Unsaved ends the name of a file that is about to replace another.
const Unsaved = ".new"

// Replace gives a private file new content, durably and all at once. The caller keeps other writers away.
func Replace(path string, data []byte) error {
	_ = os.Remove(path + Unsaved) // If something stays in the way, opening it says so.
	file, err := OpenRegular(path+Unsaved, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(path+Unsaved, path)
}

// FolderSize adds up the sizes of the files at the top of a folder.
func FolderSize(dir string) (size int64) {
	entries, _ := os.ReadDir(dir) // A run that cannot be read says so when it is opened.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			size += info.Size()
		}
	}
	return size
}
