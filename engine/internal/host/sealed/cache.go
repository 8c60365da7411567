package sealed

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

// SaveCache is [Save] in a binary form, for a large cache that must be quick to read.
func SaveCache(path string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return fsutil.ReplaceUnsynced(path, binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes())))
}

// LoadCache reads what [SaveCache] wrote, and reports whether there was any.
func LoadCache(path string, pointer any) bool {
	data, _ := os.ReadFile(path)
	end := len(data) - crc32.Size
	return end > 0 && crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:]) && gob.NewDecoder(bytes.NewReader(data[:end])).Decode(pointer) == nil
}
