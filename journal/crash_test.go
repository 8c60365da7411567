package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/refusal"
)

// intercept runs work with fault called before each write, sync, commit and rename, though not those of fault itself.
func intercept(fault func(step, path string) error, work func()) {
	var hook func(step, path string) error
	hook = func(step, path string) error {
		disk.Fault = nil
		defer func() { disk.Fault = hook }()
		return fault(step, path)
	}
	disk.Fault = hook
	defer func() { disk.Fault = nil }()
	work()
}

// life is a replay from Create to its third event. The sample has what was acknowledged at any moment.
func life(t *testing.T, dir string, r *Recording, s *sample) (j *Journal, err error) {
	if j, err = Create(dir, Options{}); err != nil {
		return nil, err
	}
	closing(t, j)
	if err := j.Import(r); err != nil {
		return j, err
	}
	for _, data := range [][]byte{[]byte("small"), prose(1, 1<<20+1), nil} {
		if err := s.step(j, data); err != nil {
			return j, err
		}
	}
	return j, nil
}

// wantSurvivor checks that dir has all that was acknowledged, and can go on.
func wantSurvivor(t *testing.T, dir string, acknowledged, original *sample) {
	t.Helper()
	j := closing(t, must(Open(dir)))
	acknowledged.wantEvents(t, j.Events()[:len(acknowledged.history)])
	acknowledged.wantPayloads(t, j.Pack())
	if _, err := j.Imported(); err == nil || len(j.Events()) > 0 {
		original.wantImported(t, j)
	}
	s := &sample{history: slices.Clone(j.Events())}
	check(t, s.step(j, []byte("small"), []byte("after the crash")))
	acknowledged.wantPayloads(t, s.wantRun(t, dir).Pack())
}

func TestAKillAtAnyStepLosesNothing(t *testing.T) {
	original := smallSample(3)
	r := closing(t, must(OpenRecording(original.export(t))))
	dir, s, kills := t.TempDir(), &sample{}, 0
	intercept(func(string, string) error {
		kills++
		wantSurvivor(t, copyOf(t, dir), s, original)
		return nil
	}, func() { must(life(t, dir, r, s)) })
	if kills < 30 {
		t.Fatalf("only %d steps were seen", kills)
	}
	t.Logf("%d kills", kills)
}

// failingAt fails the nth step, once.
func failingAt(n int, failed *string) func(step, path string) error {
	return func(step, _ string) error {
		if n--; n != -1 {
			return nil
		}
		*failed = step
		return syscall.ENOSPC
	}
}

func TestAFailureAtAnyStepLosesNothing(t *testing.T) {
	original := smallSample(3)
	r := closing(t, must(OpenRecording(original.export(t))))
	for n := 0; ; n++ {
		var j *Journal
		var err error
		var failed string
		dir, s := t.TempDir(), &sample{}
		intercept(failingAt(n, &failed), func() { j, err = life(t, dir, r, s) })
		if failed == "" {
			check(t, err)
			return
		}
		if !errors.Is(err, syscall.ENOSPC) || refusal.As(err) != nil {
			t.Fatalf("step %d (%s) failed, and the error is %v", n, failed, err)
		}
		if j != nil && len(s.history) > 0 && s.step(j, []byte("on top")) == nil && failed != "write" {
			t.Fatalf("an event was acknowledged after step %d (%s) failed", n, failed)
		}
		wantSurvivor(t, dir, s, original)
	}
}

func TestAHalfWrittenExportIsNoRecording(t *testing.T) {
	s, root := smallSample(3), t.TempDir()
	dir := filepath.Join(root, "new", "parents", "recording")
	for n := 0; ; n++ {
		var err error
		var failed string
		fail := failingAt(n, &failed)
		intercept(func(step, path string) error {
			if r, err := OpenRecording(dir); err == nil {
				s.wantPayloads(t, r.Pack())
				check(t, r.Close())
			} else {
				wantRefusal(t, err, refusal.Format, "no recording.json")
			}
			return fail(step, path)
		}, func() { _, err = writeFormat1(t.Context(), dir, s.history, s.refs, s.open) })
		if failed == "" {
			check(t, err)
			return
		}
		if left := must(os.ReadDir(root)); !errors.Is(err, syscall.ENOSPC) || len(left) > 0 {
			t.Fatalf("step %d (%s) failed with %v, and left %v", n, failed, err, left)
		}
	}
}

func TestATornTailHidesNothing(t *testing.T) {
	j, s := savedRun(t, 2)
	must(j.Pack().Put(noise(9, 1<<20+1)))
	check(t, os.Truncate(j.path(packName), 100_000))
	check(t, s.step(s.wantRun(t, j.dir), []byte("after the tear")))
	s.wantRun(t, j.dir)
}
