package rundir

import (
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/events"
)

// These files in a replay's folder say what its workspace holds.
const (
	checkingFile = "checking"
	writtenFile  = "written"
)

// Written is what a replay last wrote to its workspace. That may be behind its journal.
type Written struct {
	Tree events.Digest
	// Next is the tree that it had begun to write over that one, if any.
	Next events.Digest `json:",omitzero"`
}

// Save keeps it in a replay's folder.
func (w Written) Save(dir string) error { return sealed.Save(filepath.Join(dir, writtenFile), w) }

// LoadWritten returns what [Written.Save] kept, if anything.
func LoadWritten(dir string) (w Written, found bool) {
	found = sealed.Load(filepath.Join(dir, writtenFile), &w)
	return w, found
}

// SetChecking notes in a replay's folder whether the recording's commands may have written to the workspace since its last event.
func SetChecking(dir string, checking bool) error {
	if !checking {
		return os.RemoveAll(filepath.Join(dir, checkingFile))
	}
	return os.MkdirAll(filepath.Join(dir, checkingFile), 0o700)
}

// WasChecking reports whether a replay ended while the recording's commands were running.
func WasChecking(dir string) bool { return fsutil.Exists(filepath.Join(dir, checkingFile)) }
