package isolation

import (
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
)

// IsOwn reports whether this user made a history, and did not make it from somebody else's. Nothing that the history says counts.
func IsOwn(host caller.Host, h *history.History) bool {
	if h.Own {
		return true
	} else if !h.IsRun() {
		path, err := trustFile(host, h.Digest())
		return err == nil && fsutil.Exists(path)
	}
	facts, _ := rundir.LoadFacts(h.Dir) // Damaged facts vouch for nothing.
	state, err := host.StateDir()
	inStore := err == nil && rundir.IsSession(h.Dir) && fsutil.Inside(h.Dir, state)
	return inStore || facts.MadeHere() && !facts.Sandbox.Foreign
}

// Trust notes that the recording with a digest is this user's own.
func Trust(host caller.Host, digest events.Digest) error {
	path, err := trustFile(host, digest)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

func trustFile(host caller.Host, digest events.Digest) (string, error) {
	state, err := host.StateDir()
	return filepath.Join(state, "origins", digest.String()+".own"), err
}
