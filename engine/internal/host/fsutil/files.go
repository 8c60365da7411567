package fsutil

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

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

// Replace gives a private file new content, durably and all at once.
func Replace(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// ReplaceUnsynced is [Replace] for a cache. It does not wait for the disk, so a power loss may empty the file.
func ReplaceUnsynced(path string, data []byte) error {
	file, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, file.Cleanup())
	}
	return file.Close()
}

// IsDraftOf reports whether a name is that of a file which was about to replace another in its folder.
func IsDraftOf(name, other string) bool { return strings.HasPrefix(name, "."+other) }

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

// SyncFolder puts a folder's list of names on the disk.
func SyncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
