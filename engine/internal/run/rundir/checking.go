package rundir

import (
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

const checkingFile = "checking"

// SetChecking notes in a replay's folder whether the recording's commands may have written to the workspace since its last event.
func SetChecking(dir string, checking bool) error {
	if !checking {
		return os.RemoveAll(filepath.Join(dir, checkingFile))
	}
	return os.MkdirAll(filepath.Join(dir, checkingFile), 0o700)
}

// WasChecking reports whether a replay ended while the recording's commands were running.
func WasChecking(dir string) bool { return fsutil.Exists(filepath.Join(dir, checkingFile)) }
