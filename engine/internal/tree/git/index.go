package git

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// indexEntry is a file or a submodule in Git's index.
type indexEntry struct {
	path, mode string
	id         []byte
	size       int64
	intended   bool
}

func sortEntries(entries []indexEntry) {
	slices.SortFunc(entries, func(a, b indexEntry) int { return strings.Compare(a.path, b.path) })
}

// encodeIndex returns an index as gitformat-index(5) describes it. Each entry gets the time of its
// file in dir, without which `git diff-index` would call every file changed.
func (h *hasher) encodeIndex(dir string, entries []indexEntry, times map[string]time.Time) []byte {
	const longName, extended, intentToAdd = 0xfff, 1 << 14, 1 << 13
	version := uint32(2)
	if slices.ContainsFunc(entries, func(entry indexEntry) bool { return entry.intended }) {
		version = 3
	}
	order := binary.BigEndian
	index := order.AppendUint32(order.AppendUint32([]byte("DIRC"), version), uint32(len(entries)))
	for _, entry := range entries {
		start, modified := len(index), int64(0)
		if known, ok := times[entry.path]; ok {
			modified = known.Unix()
		} else if info, err := os.Lstat(filepath.Join(dir, entry.path)); err == nil {
			modified = info.ModTime().Unix()
		}
		mode, _ := strconv.ParseInt(entry.mode, 8, 64)
		for _, field := range [...]int64{2: modified, 6: mode, 9: entry.size} {
			index = order.AppendUint32(index, uint32(field))
		}
		index = append(index, entry.id...)
		if flags := uint16(min(len(entry.path), longName)); entry.intended {
			index = order.AppendUint16(order.AppendUint16(index, flags|extended), intentToAdd)
		} else {
			index = order.AppendUint16(index, flags)
		}
		index = append(index, entry.path...)
		index = append(index, make([]byte, 8-(len(index)-start)%8)...)
	}
	sum := h.newHash()
	sum.Write(index)
	return sum.Sum(index)
}
