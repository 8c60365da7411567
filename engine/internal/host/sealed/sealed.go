package sealed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/events"
)

// envelope is the form of a local file's line. The digest keeps a damaged fact from being believed.
type envelope struct {
	SHA256 events.Digest   `json:"sha256"`
	Facts  json.RawMessage `json:"facts"`
}

// Encode returns a value as one line.
func Encode(value any) ([]byte, error) {
	facts, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"sha256":"%s","facts":%s}`+"\n", events.Sum(facts), facts), nil
}

// Decode reads what [Encode] wrote, and reports whether it was whole.
func Decode(line []byte, pointer any) bool {
	var file envelope
	return json.Unmarshal(line, &file) == nil && events.Sum(file.Facts) == file.SHA256 && json.Unmarshal(file.Facts, pointer) == nil
}

// Save seals a value into a file that is only a hint or a cache. Any number of processes may, and none waits for the disk.
func Save(path string, value any) error {
	data, err := Encode(value)
	if err != nil {
		return err
	}
	return fsutil.ReplaceUnsynced(path, data)
}

// Overwrite is [Save] for a file that is written and read under a lock. It spares the rename, which takes a millisecond on ext4.
func Overwrite(path string, value any) error {
	data, err := Encode(value)
	if err != nil {
		return err
	}
	file, err := fsutil.OpenRegular(path, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	// Spaces cover the rest of the old value, since a kill could come between a write and a truncation.
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.WriteAt(append(data, bytes.Repeat([]byte(" "), max(0, int(size)-len(data)))...), 0)
	}
	return errors.Join(err, file.Truncate(int64(len(data))), file.Close())
}

// Load reads what [Save] wrote, and reports whether there was any.
func Load(path string, pointer any) bool {
	data, _ := fsutil.ReadRegular(path, events.MaxDocument)
	return Decode(data, pointer)
}

// SaveDurably is [Save] for a file that must outlast a power loss.
func SaveDurably(path string, value any) error {
	data, err := Encode(value)
	if err != nil {
		return err
	}
	return errors.Join(fsutil.Replace(path, data), fsutil.SyncFolder(filepath.Dir(path)))
}
