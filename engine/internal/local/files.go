package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/autocode/autocode/events"
)

// Exists reports whether there is anything at path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Absolute is filepath.Abs with an error that a user can understand.
func Absolute(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", fmt.Errorf("find the current folder: %w", err)
	}
	return abs, nil
}

// ExistingFolder returns a folder's absolute path without links. The empty path is the current folder.
func ExistingFolder(path string) (string, error) {
	resolved, err := Resolve(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(resolved); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", path)
	}
	return resolved, nil
}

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

// unsaved ends the name of a file that is about to replace another.
const unsaved = ".new"

// Replace gives a private file new content, durably and all at once. The caller keeps other writers away.
func Replace(path string, data []byte) error {
	_ = os.Remove(path + unsaved) // If something stays in the way, opening it says so.
	file, err := OpenRegular(path+unsaved, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(path+unsaved, path)
}

// StateDir is the user's private folder for what AutoCode remembers between commands. It may not exist yet.
func StateDir(getenv func(string) string) (string, error) {
	state := getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		if getenv("HOME") == "" {
			return "", errors.New("neither XDG_STATE_HOME nor HOME is set, so there is no folder for AutoCode's state")
		}
		state = filepath.Join(getenv("HOME"), ".local", "state")
	}
	return filepath.Join(state, "autocode"), nil
}
