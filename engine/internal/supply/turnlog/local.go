package turnlog

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/events"
)

// localFolder, in a run's folder, has a file for each dispatch whose steps did something that no tree shows.
const localFolder = "local-steps"

// Local is one such thing. It never enters a journal, since even the digest of an ignored file can give it away.
type Local struct {
	// Step counts from 1.
	Step int
	// Ignored is a change to an ignored path, and Doubtful says that someone else may have made it.
	Ignored  safety.Change `json:",omitzero"`
	Doubtful bool          `json:",omitzero"`
	// Moved is a file that the step added by moving it from where no tree has it.
	Moved fsutil.Path `json:",omitzero"`
	// RemovedWorktree says that the whole worktree was gone after the step.
	RemovedWorktree bool `json:",omitzero"`
}

// SaveLocal keeps what a dispatch's steps did. Call it before the dispatch's end is journalled.
func SaveLocal(dir string, dispatch events.DispatchID, local []Local) error {
	if len(local) == 0 {
		return nil
	}
	folder := filepath.Join(dir, localFolder)
	return errors.Join(os.MkdirAll(folder, 0o700), sealed.SaveDurably(filepath.Join(folder, string(dispatch)), local))
}

// LoadLocal returns what [SaveLocal] kept, if anything.
func LoadLocal(dir string, dispatch events.DispatchID) (local []Local) {
	if filepath.IsLocal(string(dispatch)) {
		sealed.Load(filepath.Join(dir, localFolder, string(dispatch)), &local)
	}
	return local
}
