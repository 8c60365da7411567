package fsutil

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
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

// Resolve makes a path absolute and follows the links in as much of it as exists.
func Resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	parent, err := Resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// Inside reports whether path, which need not exist, is the folder or lies below it.
// It compares the folders themselves, so that neither a link nor letter case hides one.
func Inside(path, folder string) bool {
	outer, err := os.Stat(folder)
	if err != nil {
		return false
	}
	for path, err = Resolve(path); err == nil; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

// Path is a path that keeps its bytes in JSON, though they need not be UTF-8.
type Path string

// MarshalText returns the bytes in base64.
func (p Path) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(p)), nil
}

// UnmarshalText reads what MarshalText wrote.
func (p *Path) UnmarshalText(text []byte) error {
	decoded, err := base64.StdEncoding.AppendDecode(nil, text)
	*p = Path(decoded)
	return err
}
