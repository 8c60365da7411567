package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/events"
)

const (
	// gatherTime is how long [CatchUp] waits. Opening a long journal is what costs, so turns that end close together share that.
	gatherTime = 2 * time.Second
	// waitingFolder, in a worktree's folder, is locked during that wait.
	waitingFolder = "waiting"
)

// CatchUp does the work that [Hook] has left in a worktree, unless another process is already waiting to.
// Like a hook it never fails: what goes wrong is added to the log of troubles.
func CatchUp(ctx context.Context, root string, host caller.Host) {
	w, err := At(root, host)
	if err != nil {
		logTrouble(host, events.ProviderAutoCode, nil, err)
	} else if err := w.catchUp(ctx); err != nil {
		logTrouble(host, events.ProviderAutoCode, &Session{workspace: w}, err)
	}
}

func (w *Workspace) catchUp(ctx context.Context) error {
	if w.name == "" {
		return nil // The worktree's history has been deleted since the hook.
	}
	waiting := filepath.Join(w.folder(), waitingFolder)
	_ = os.Mkdir(waiting, 0o700) // It may be there. Any other trouble shows when it is locked.
	lock, err := dirlock.Acquire(waiting)
	if errors.Is(err, dirlock.ErrBusy) {
		return nil
	} else if err == nil {
		time.Sleep(gatherTime)
		err = lock.Close() // This comes before the logs are read, so that no turn is missed by both processes.
	}
	return errors.Join(err, w.Trim(ctx))
}
