package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Stamp returns text that changes whenever the saved run in dir is added to, at far less cost than opening it.
func Stamp(dir string) string {
	var stamp string
	for _, name := range []string{headName, journalName} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			stamp += fmt.Sprintf("%d %d;", info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

// Discard deletes the files of a saved run in dir whose creation was cut short, so that it can be created anew.
// It does nothing if there are none, and fails if the run has an event.
func Discard(dir string) error {
	if !IsRun(dir) {
		return nil
	}
	j, err := Open(dir)
	if err != nil {
		return err
	}
	if err := j.Close(); err != nil || len(j.Events()) > 0 {
		return errors.Join(err, fmt.Errorf("discard the run in %s: %w", dir, fs.ErrExist))
	}
	// The journal goes last, because a head without one is damage.
	for _, name := range []string{headName, packName, importedName, journalName} {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
