package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// LockTimeout bounds the wait for another process.
const LockTimeout = 30 * time.Second

// ErrLocked says that the wait for a lock has run out.
var ErrLocked = errors.New("another process keeps it locked; end it and try again")

// Lock takes a shared or exclusive flock.
func Lock(file *os.File, exclusive bool) error {
	how := syscall.LOCK_SH
	if exclusive {
		how = syscall.LOCK_EX
	}
	err := lock(context.Background(), file, how, LockTimeout)
	if errors.Is(err, ErrLocked) {
		return fmt.Errorf("another process has kept %s locked for %s; end it and try again", file.Name(), LockTimeout)
	}
	return err
}

// Await takes an exclusive flock within this time, or gives [ErrLocked].
func Await(ctx context.Context, file *os.File, limit time.Duration) error {
	return lock(ctx, file, syscall.LOCK_EX, limit)
}

// TryLock is [Await] with no wait.
func TryLock(file *os.File) error { return Await(context.Background(), file, 0) }

// lock tries far more often than bbolt does, which a busy peer would starve.
func lock(ctx context.Context, file *os.File, how int, limit time.Duration) error {
	for start := time.Now(); ctx.Err() == nil; time.Sleep(500 * time.Microsecond) {
		switch err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, syscall.EINTR):
			return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
		case time.Since(start) >= limit:
			return &fs.PathError{Op: "lock", Path: file.Name(), Err: ErrLocked}
		}
	}
	return ctx.Err()
}

// Unlock releases the lock. Closing the file does so too, so there is no error to act on.
func Unlock(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }
