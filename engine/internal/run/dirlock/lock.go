package dirlock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// ErrBusy says that another command holds the workspace's lock.
var ErrBusy = errors.New("another AutoCode command is advancing a run in this workspace")

// Lock is the right to advance the runs of one workspace. It locks folders, which
// needs no file to be created, and `git clean` cannot delete the workspace's own.
type Lock struct{ workspace, run *os.File }

// Acquire takes the lock or fails at once with [ErrBusy].
func Acquire(workspace string) (*Lock, error) {
	folder, err := flock(workspace, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("%w (%s); wait for it, or follow it with: autocode status", ErrBusy, workspace)
	} else if err != nil {
		return nil, fmt.Errorf("lock %s: %w", workspace, err)
	}
	return &Lock{workspace: folder}, nil
}

// Await takes the lock of any folder, waiting for it until ctx ends.
func Await(ctx context.Context, dir string) (*Lock, error) {
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		if lock, err := Acquire(dir); !errors.Is(err, ErrBusy) || ctx.Err() != nil {
			return lock, err
		}
		time.Sleep(pause)
	}
}

// Attend lets readers see that the lock's holder is at work on a run.
func (l *Lock) Attend(dir string) (err error) {
	if err := unlock(l.run); err != nil {
		return err
	}
	l.run, err = flock(dir, syscall.LOCK_EX) // A reader holds it only for an instant.
	return err
}

// Attended reports whether a living process is at work on a run. It does not touch
// the workspace's lock, because a command that met a reader there would give up.
func Attended(dir string) bool {
	folder, err := flock(dir, syscall.LOCK_SH|syscall.LOCK_NB)
	return errors.Join(err, unlock(folder)) != nil
}

// Close gives the lock up. It does nothing on a nil lock.
func (l *Lock) Close() error {
	if l == nil {
		return nil
	}
	return errors.Join(unlock(l.run), unlock(l.workspace))
}

func flock(dir string, how int) (*os.File, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	for {
		if err := syscall.Flock(int(folder.Fd()), how); err == nil {
			return folder, nil
		} else if !errors.Is(err, syscall.EINTR) {
			return nil, errors.Join(err, folder.Close())
		}
	}
}

func unlock(folder *os.File) error {
	if folder == nil {
		return nil
	}
	// Closing alone is not enough: a child between fork and exec shares the descriptor.
	return errors.Join(syscall.Flock(int(folder.Fd()), syscall.LOCK_UN), folder.Close())
}
