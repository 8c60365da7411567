package replay

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/refusal"
)

func badDestination(format string, args ...any) error {
	return refusal.New(refusal.Destination, format, args...).
		WithHint("Replay into a new workspace, as in --into ../again/.autocode/runs/replay")
}

// checkDestination returns the absolute path of a new run, if a replay of the history may be created there.
func checkDestination(into string, original *history.History) (string, error) {
	into, err := fsutil.Absolute(into)
	if err != nil {
		return "", err
	}
	workspace, ok := rundir.WorkspaceOf(into)
	if !ok {
		return "", badDestination("%s is not an immediate child of WORKSPACE/.autocode/runs.", into)
	}
	for _, kept := range []string{original.Dir, original.Workspace} {
		if kept != "" && fsutil.Inside(into, kept) {
			return "", badDestination("%s lies inside %s, which a replay must leave as it is.", into, kept)
		}
	}
	return into, checkVacant(workspace)
}

// checkVacant requires a workspace that is absent, or holds nothing but an empty .autocode/runs, with no link on the way.
func checkVacant(workspace string) error {
	dir := workspace
	for _, only := range []string{rundir.Home, "runs", ""} {
		info, err := os.Lstat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP):
			return badDestination("%s cannot be made, because what is above it is not a folder.", dir)
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0:
			return badDestination("%s is a symbolic link.", dir)
		case !info.IsDir():
			return badDestination("%s is not a folder.", dir)
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Name() != only {
				return badDestination("%s exists, and a replay needs a workspace with nothing in it.", filepath.Join(dir, entry.Name()))
			}
		}
		dir = filepath.Join(dir, only)
	}
	return nil
}

// A claim is a destination that this process has won.
type claim struct {
	workspace string
	lock      *dirlock.Lock
	// made lists the folders that did not exist, the run's own last.
	made []string
}

// claimDestination creates the run's folder at its final path. Of two racers, the one that gets the lock first wins.
func claimDestination(into string) (*claim, error) {
	c := &claim{}
	c.workspace, _ = rundir.WorkspaceOf(into)
	for dir := into; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil || dir == filepath.Dir(dir) {
			break
		}
		c.made = slices.Insert(c.made, 0, dir)
	}
	err := os.MkdirAll(c.workspace, 0o777)
	if err != nil {
		return nil, err
	}
	if c.lock, err = dirlock.Acquire(c.workspace); errors.Is(err, dirlock.ErrBusy) {
		return nil, badDestination("Another command is at work in %s.", c.workspace)
	} else if err != nil {
		return nil, err
	}
	if err := checkVacant(c.workspace); err != nil {
		return nil, errors.Join(err, c.lock.Close())
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(into), 0o777), os.Mkdir(into, 0o700)); err != nil {
		return nil, errors.Join(err, c.lock.Close())
	}
	return c, nil
}

// undo removes a run that never got its first event, and the empty folders made for it.
func (c *claim) undo() error {
	if len(c.made) == 0 {
		return nil
	}
	err := os.RemoveAll(c.made[len(c.made)-1])
	for _, dir := range slices.Backward(c.made) {
		_ = os.Remove(dir) // A folder that somebody else has since filled stays.
	}
	return err
}
