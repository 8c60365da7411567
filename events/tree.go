package events

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/autocode/autocode/refusal"
)

// Kind is what a name in a [Tree] stands for.
type Kind byte

// The kinds of tree entry.
const (
	File       Kind = 'f'
	Executable Kind = 'x'
	// Symlink has the link's target as its payload.
	Symlink Kind = 'l'
	// Directory has another tree as its payload.
	Directory Kind = 'd'
)

func (k Kind) String() string {
	switch k {
	case File:
		return "file"
	case Executable:
		return "executable"
	case Symlink:
		return "symlink"
	case Directory:
		return "directory"
	}
	return "absent"
}

// TreeEntry is one name in a directory. Its zero value stands for a path that does not exist.
type TreeEntry struct {
	// Name may hold any bytes but NUL and the slash.
	Name string
	Kind Kind
	Ref  Ref
}

// IsFile reports whether the entry is a file or a link, and so neither a directory nor absent.
func (e TreeEntry) IsFile() bool { return e.Kind != 0 && e.Kind != Directory }

// Tree is one directory of a source, sorted by the bytes of the names. A source
// is named by the digest of its top directory's encoding.
type Tree []TreeEntry

const (
	entryHeader = 1 + len(Digest{}) + 8
	maxName     = 1024
	maxTarget   = 4096
)

// Encode returns the tree's payload.
func (t Tree) Encode() []byte {
	size := 0
	for _, entry := range t {
		size += entryHeader + len(entry.Name) + 1
	}
	data := make([]byte, 0, size)
	for _, entry := range t {
		data = append(data, byte(entry.Kind))
		data = append(data, entry.Ref.SHA256[:]...)
		data = binary.BigEndian.AppendUint64(data, uint64(entry.Ref.Size))
		data = append(data, entry.Name...)
		data = append(data, 0)
	}
	return data
}

// DecodeTree parses a tree's payload. It accepts only what Encode writes, and
// no name that could lead out of a directory. The error is a "format" or "limit" refusal.
func DecodeTree(data []byte) (Tree, error) {
	// Counting first refuses too wide a directory before any memory is spent on it.
	count := 0
	for rest := data; len(rest) > 0; count++ {
		var name []byte
		if name, rest, _ = cutEntry(rest); count == MaxTreeEntries {
			return nil, TreeEntry{Name: string(name)}.refuse(refusal.Limit, "is past the limit of 1,000,000 entries")
		}
	}
	tree := slices.Grow(Tree(nil), count)
	for len(data) > 0 {
		name, rest, ended := cutEntry(data)
		if !ended {
			return nil, refusal.New(refusal.Format, "A tree ends in the middle of an entry.")
		}
		entry := TreeEntry{Name: string(name), Kind: Kind(data[0])}
		entry.Ref = Ref{SHA256: Digest(data[1:]), Size: int64(binary.BigEndian.Uint64(data[entryHeader-8:]))}
		if len(tree) > 0 && tree[len(tree)-1].Name >= entry.Name {
			return nil, entry.refuse(refusal.Format, "is repeated or out of order")
		}
		if err := entry.validate(); err != nil {
			return nil, err
		}
		tree, data = append(tree, entry), rest
	}
	return tree, nil
}

func cutEntry(data []byte) (name, rest []byte, ended bool) {
	return bytes.Cut(data[min(entryHeader, len(data)):], []byte{0})
}

func (e TreeEntry) validate() error {
	switch {
	case e.Name == "" || e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") || len(e.Name) > maxName:
		return e.refuse(refusal.Format, "is not the name of a file")
	case e.Kind != File && e.Kind != Executable && e.Kind != Symlink && e.Kind != Directory:
		return e.refuse(refusal.Format, "is of an unknown kind")
	case e.Kind == Symlink && (e.Ref.Size < 1 || e.Ref.Size > maxTarget):
		return e.refuse(refusal.Format, "is a link whose target is empty or too long")
	case e.Ref.Size < 0 || e.Ref.Size > MaxFileSize:
		return e.refuse(refusal.Limit, "is larger than the limit of 2 GiB")
	}
	return nil
}

func (e TreeEntry) refuse(reason refusal.Reason, fault string) error {
	refused := refusal.New(reason, "The tree entry %.200q %s.", e.Name, fault)
	refused.Paths = []string{e.Name[:min(len(e.Name), maxName)]}
	return refused
}
