package sealed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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

// Update is [Save] for a file that changes at every hook, and whose writers hold a lock. It mostly appends, since a
// rename takes most of a millisecond on ext4. If the new line is torn, the one before still counts.
func Update(path string, value any) error {
	const most = 16 << 10
	data, err := Encode(value)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size()+int64(len(data)) > most {
		return fsutil.ReplaceUnsynced(path, data)
	}
	file, err := fsutil.OpenRegular(path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.Write(append([]byte{'\n'}, data...)) // The first line end keeps it apart from a torn line.
	return errors.Join(err, file.Close())
}

// Load reads what [Save] or [Update] last wrote, and reports whether there was any.
func Load(path string, pointer any) bool {
	data, _ := fsutil.ReadRegular(path, events.MaxDocument)
	for len(data) > 0 {
		start := bytes.LastIndexByte(data, '\n') + 1
		if start < len(data) && Decode(data[start:], pointer) {
			return true
		}
		data = data[:max(start-1, 0)]
	}
	return false
}

// SaveDurably is [Save] for a file that must outlast a power loss.
func SaveDurably(path string, value any) error {
	data, err := Encode(value)
	if err != nil {
		return err
	}
	return errors.Join(fsutil.Replace(path, data), fsutil.SyncFolder(filepath.Dir(path)))
}
