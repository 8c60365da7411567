package dirlock

import (
	"context"
	"errors"
	"testing"
)

func TestOneLockAtATime(t *testing.T) {
	workspace, dir := t.TempDir(), t.TempDir()
	lock, err := Acquire(workspace)
	if err != nil || lock.Attend(dir) != nil {
		t.Fatal("the first lock was not taken:", err)
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Await(over, workspace); !errors.Is(err, ErrBusy) || !Attended(dir) {
		t.Errorf("beside the holder: %v, attended %v", err, Attended(dir))
	}
	if err := lock.Close(); err != nil {
		t.Fatal(err)
	}
	again, err := Acquire(workspace)
	if err := errors.Join(err, again.Close()); err != nil || Attended(dir) {
		t.Errorf("after the holder has gone: %v, attended %v", err, Attended(dir))
	}
}
