package worktree

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/refusal"
)

// spellings finds out when a file system answers to one name with the file of
// another, as those do that ignore letter case or Unicode normalization. It asks
// the file system, since the rules differ between them and even between directories.
// It holds the listings that it has read, by path.
type spellings map[string][]string

// alias returns the name under which the existing file st is listed, or "" if that is name itself.
func (s *spellings) alias(parent descriptor, dir, name string, st status) (string, error) {
	if provenExact(parent, name) {
		return "", nil
	}
	if _, found := slices.BinarySearch((*s)[dir], name); found {
		return "", nil
	}
	names, err := parent.names()
	if err != nil {
		return "", err
	}
	if *s == nil {
		*s = spellings{}
	}
	(*s)[dir] = names
	if _, found := slices.BinarySearch(names, name); found {
		return "", nil
	}
	for _, other := range names {
		if twin, err := parent.stat(other); err == nil && twin.inode == st.inode || strings.EqualFold(other, name) {
			return other, nil
		}
	}
	return name, nil
}

// provenExact spares a listing for an ASCII name whose other case does not exist.
func provenExact(parent descriptor, name string) bool {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return false
	}
	// Only one letter changes, since a FUSE file system goes on remembering a name that was asked for.
	last := strings.LastIndexFunc(name, unicode.IsLetter)
	if last < 0 {
		return true
	}
	other := []byte(name)
	other[last] ^= 'a' - 'A'
	_, err := parent.stat(string(other))
	return gone(err)
}

const otherFileSystem = "Use a destination on a file system that can hold these names, such as ext4 or case-sensitive APFS."

func collision(path, alias string) error {
	dir, _ := source.Split(path)
	refused := source.Refuse(refusal.Destination, path, "The paths %.300q and %.300q are the same on this file system.", source.Join(dir, alias))
	refused.Paths = append(refused.Paths, source.Join(dir, alias))
	slices.Sort(refused.Paths)
	return refused.WithHint(otherFileSystem)
}

// writeFailure is failure, but refuses a name that the file system does not accept.
func writeFailure(path string, err error) error {
	if errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, unix.EILSEQ) || errors.Is(err, unix.EINVAL) {
		return source.Refuse(refusal.Destination, path, "This file system cannot hold the path %.300q: %v.", err).WithHint(otherFileSystem)
	}
	return failure("write", path, err)
}
