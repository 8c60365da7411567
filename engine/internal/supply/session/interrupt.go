package session

import (
	"os"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// dyingTime is how long a command may go on writing after the user has interrupted it.
const dyingTime = 2 * time.Second

// editedAfter names as outside edits the changes between two captures that were written after an interrupt.
//
// An interrupt that no hook reports leaves its call open until the next prompt, and people often mend
// things by hand in between. A deleted file has no time, so it stays with the call.
func (s *Session) editedAfter(interrupt time.Time, before, now events.Digest) (outside []turnlog.Owner) {
	if interrupt.IsZero() || before.IsZero() || now.IsZero() {
		return nil
	}
	changes, _ := source.Diff(s.store.Pack(), before, now) // Without them, the call keeps all and is inexact.
	for _, change := range changes {
		if info, err := os.Lstat(filepath.Join(s.workspace.Root, change.Path)); err == nil && info.ModTime().After(interrupt.Add(dyingTime)) {
			outside = append(outside, turnlog.Owner{Path: []byte(change.Path), Ref: change.New.Ref})
		}
	}
	return outside
}
