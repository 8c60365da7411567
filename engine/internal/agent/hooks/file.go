package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// readFile returns nothing for a file that does not exist.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}

// replaceFile writes a file in one step, and keeps its mode. A symbolic link stays, and its target is written.
func replaceFile(path string, data []byte) error {
	// A rename asks only the folder's permission.
	if info, err := os.Stat(path); err == nil && (info.Mode()&0o200 == 0 || unix.Access(path, unix.W_OK) != nil) {
		return fmt.Errorf("%s is read-only; make it writable and try again", path)
	}
	target, err := followLinks(path)
	if err == nil {
		err = renameio.WriteFile(target, data, 0o600, renameio.WithTempDir(filepath.Dir(target)))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	return nil
}

// followLinks returns the file that path leads to, and makes its folder. Unlike
// [filepath.EvalSymlinks] it follows a link to a file that does not exist yet.
// The caller has read path, so its links do not form a loop.
func followLinks(path string) (string, error) {
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = dir + string(filepath.Separator) + target // Join would resolve ".." without looking at links.
		}
		return followLinks(target)
	}
	return path, nil
}
