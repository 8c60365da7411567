package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/events"
)

// sealed is the form of a local file's line. The digest keeps a damaged fact from being believed.
type sealed struct {
	SHA256 events.Digest   `json:"sha256"`
	Facts  json.RawMessage `json:"facts"`
}

// Seal returns a value as one line.
func Seal(value any) ([]byte, error) {
	facts, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"sha256":"%s","facts":%s}`+"\n", events.Sum(facts), facts), nil
}

// Unseal reads what [Seal] wrote, and reports whether it was whole.
func Unseal(line []byte, pointer any) bool {
	var file sealed
	return json.Unmarshal(line, &file) == nil && events.Sum(file.Facts) == file.SHA256 && json.Unmarshal(file.Facts, pointer) == nil
}

// Remember seals a value into a file that is only a hint or a cache. Any number of processes may, and none waits for the disk.
func Remember(path string, value any) error {
	data, err := Seal(value)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*"+unsaved)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // The first error says what is wrong with the folder.
	}
	return err
}

// Recall reads what [Remember] wrote, and reports whether there was any.
func Recall(path string, pointer any) bool {
	data, _ := ReadRegular(path, events.MaxDocument)
	return Unseal(data, pointer)
}
