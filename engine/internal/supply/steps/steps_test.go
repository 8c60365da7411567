package steps

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/autocode/autocode/events"
)

// recording starts a recorder on tree 0, and returns it with a check of what it has at the end.
func recording(t *testing.T, every time.Duration, capture func() (byte, error)) (*Recorder, func(...events.Step) error) {
	var kept []events.Step
	r := Start(t.Context(), events.Digest{}, every, func(context.Context) (events.Digest, error) {
		tree, err := capture()
		return events.Digest{tree}, err
	}, func(step events.Step) { kept = append(kept, step) })
	return r, func(want ...events.Step) error {
		t.Helper()
		got, err := r.Stop()
		if !slices.Equal(got, want) || !slices.Equal(kept, want) {
			t.Errorf("it took %v and kept %v, want %v", got, kept, want)
		}
		return err
	}
}

func TestCallsDoNotWaitAndShareTheNextCapture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trees := make(chan byte)
		r, stop := recording(t, 0, func() (byte, error) { return <-trees, nil })
		r.Note("first")
		synctest.Wait()
		r.Note("second")
		r.Note("third")
		trees <- 1
		trees <- 2
		err := stop(
			events.Step{Source: events.Digest{1}, Label: "first", Call: 1},
			events.Step{Source: events.Digest{2}, Label: "second", Call: 2},
			events.Step{Source: events.Digest{2}, Label: "third", Call: 3},
		)
		if err != nil {
			t.Error(err)
		}
	})
}

func TestAMarkWaitsForACaptureThatBeganAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trees, marked := make(chan byte), make(chan error, 1)
		r, stop := recording(t, 0, func() (byte, error) { return <-trees, nil })
		r.Note("call")
		synctest.Wait()
		go func() { marked <- r.Mark("mark") }()
		synctest.Wait()
		trees <- 1
		if synctest.Wait(); len(marked) > 0 {
			t.Error("the mark returned before its own capture")
		}
		trees <- 2
		err := errors.Join(<-marked, stop(
			events.Step{Source: events.Digest{1}, Label: "call", Call: 1},
			events.Step{Source: events.Digest{2}, Label: "mark", Exact: true},
		))
		if err != nil {
			t.Error(err)
		}
	})
}

func TestTheTimerAddsOnlyATreeThatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, stop := recording(t, time.Second, func() (byte, error) { return byte(time.Since(began) / (4 * time.Second)), nil })
		time.Sleep(10*time.Second + time.Millisecond)
		const label = "(the tree changed)"
		if err := stop(events.Step{Source: events.Digest{1}, Label: label}, events.Step{Source: events.Digest{2}, Label: label}); err != nil {
			t.Error(err)
		}
	})
}

func TestMarksThroughTheSocket(t *testing.T) {
	deep := filepath.Join(t.TempDir(), strings.Repeat("deep", 30))
	if err := os.Mkdir(deep, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", deep)
	unreadable, outcomes := errors.New("a file is unreadable"), make(chan error, 2)
	outcomes <- nil
	outcomes <- unreadable
	r, stop := recording(t, 0, func() (byte, error) { return 1, <-outcomes })
	listener, err := Listen(r, nil)
	if err != nil {
		t.Fatal(err)
	}
	socket := strings.TrimPrefix(listener.Variable(), SocketVariable+"=")
	if marked, err := Send(t.Context(), socket, "two\nlines"); !marked || err != nil {
		t.Errorf("a mark gave %t, %v", marked, err)
	}
	if marked, err := Send(t.Context(), socket, "lost"); marked || err == nil || !strings.Contains(err.Error(), unreadable.Error()) {
		t.Errorf("a mark whose capture failed gave %t, %v", marked, err)
	}
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	if marked, err := Send(t.Context(), socket, "late"); marked || err != nil {
		t.Errorf("a mark after the end gave %t, %v", marked, err)
	}
	// The step that failed repeats the tree before it, and does not claim to be exact.
	err = stop(events.Step{Source: events.Digest{1}, Label: "two\nlines", Exact: true}, events.Step{Source: events.Digest{1}, Label: "lost"})
	if !errors.Is(err, unreadable) {
		t.Errorf("Stop gave %v", err)
	}
}
