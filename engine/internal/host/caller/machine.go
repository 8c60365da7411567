package caller

import (
	"errors"
	"path/filepath"
	"runtime"
)

// System is this machine's operating system and architecture, as run.created names them.
const System = runtime.GOOS + "/" + runtime.GOARCH

// StateDir is the user's private folder for what AutoCode remembers between commands. It may not exist yet.
func (h Host) StateDir() (string, error) {
	state := h.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		if h.Getenv("HOME") == "" {
			return "", errors.New("neither XDG_STATE_HOME nor HOME is set, so there is no folder for AutoCode's state")
		}
		state = filepath.Join(h.Getenv("HOME"), ".local", "state")
	}
	return filepath.Join(state, "autocode"), nil
}
