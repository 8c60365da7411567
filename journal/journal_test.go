package journal

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/records"
	"github.com/autocode/autocode/refusal"
)

func TestARunReadsBackAndGoesOn(t *testing.T) {
	j, s := savedRun(t, 40)
	check(t, s.step(j, nil, prose(100, 1<<20), prose(101, 1<<20+1), prose(102, 5<<20)))
	before := filesIn(j.dir)
	opened := s.wantRun(t, j.dir)
	if !maps.Equal(before, filesIn(j.dir)) || len(before) != 3 {
		t.Fatal("Open changed the directory, or it has stray files")
	}
	for name := range before {
		if mode := must(os.Stat(j.path(name))).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	check(t, s.step(opened, []byte("later")))
	s.wantRun(t, j.dir)
}

func TestTheLongestLinesReadBack(t *testing.T) {
	j, s := savedRun(t, 1)
	long := &events.DispatchFinished{Outcome: events.OutcomeFailed, Reason: strings.Repeat("x", events.MaxEventLine)}
	_, err := j.Append(noon, long)
	wantRefusal(t, err, refusal.Limit, "8 MiB")
	long.Reason = "x"
	long.Reason = strings.Repeat("x", 1+events.MaxEventLine-len(must(events.Newest().New(2, events.Digest{}, noon, long)).Line))
	s.history = append(s.history, must(j.Append(noon, long)))
	s.wantRun(t, j.dir)
	s.wantEvents(t, closing(t, must(OpenRecording(s.export(t)))).Events())
}

func TestCreateNeverOverwrites(t *testing.T) {
	j, s := savedRun(t, 1)
	recording := s.export(t)
	for _, dir := range []string{j.dir, recording} {
		before := filesIn(dir)
		if _, err := Create(dir, Options{}); !errors.Is(err, fs.ErrExist) || !maps.Equal(before, filesIn(dir)) {
			t.Errorf("Create(%s): %v", dir, err)
		}
	}
	if !IsRun(j.dir) || IsRun(recording) || IsRun(t.TempDir()) {
		t.Error("IsRun is wrong")
	}
}

func TestAStaleJournalCannotAppend(t *testing.T) {
	j, s := savedRun(t, 2)
	stale := closing(t, must(Open(j.dir)))
	check(t, s.step(j, []byte("first")))
	if !stale.Intact() {
		t.Error("another writer's progress counts as a loss")
	}
	if err := new(sample).step(stale, []byte("second")); !errors.Is(err, records.ErrMoved) {
		t.Fatalf("got %v", err)
	}
	if stale.Rebuild() == nil {
		t.Fatal("Rebuild overwrote an event")
	}
	check(t, s.step(j, []byte("third")))
	s.wantRun(t, j.dir)
}

func TestReadersBesideAWriter(t *testing.T) {
	j, s := savedRun(t, 0)
	var done atomic.Bool
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for last := false; !last; {
				last = done.Load()
				acknowledged := len(j.Events())
				reader, err := Open(j.dir)
				if err != nil {
					t.Error(err)
					return
				}
				seen := len(reader.Events())
				if seen < acknowledged {
					t.Errorf("saw %d of %d events", seen, acknowledged)
				}
				if seen > 0 {
					if _, err := reader.Pack().Read(events.RefTo(prose(seen, 100))); err != nil {
						t.Error(err)
					}
				}
				_ = reader.Close()
			}
		})
	}
	defer readers.Wait()
	defer done.Store(true)
	for seq := 1; seq <= 40; seq++ {
		check(t, s.step(j, prose(seq, 100)))
	}
}

// replayRun imports a recording, deletes it, and appends an event.
func replayRun(t testing.TB, dir string, original *sample) (*Journal, *sample) {
	t.Helper()
	path := original.export(t)
	r := must(OpenRecording(path))
	j, s := closing(t, must(Create(dir, Options{}))), &sample{}
	check(t, j.Import(r))
	check(t, errors.Join(r.Close(), os.RemoveAll(path)))
	check(t, s.step(j, []byte("fresh output")))
	return j, s
}

func (s *sample) wantImported(t testing.TB, j *Journal) {
	t.Helper()
	r := must(j.Imported())
	check(t, r.Close())
	s.wantEvents(t, r.Events())
	s.wantPayloads(t, r.Pack())
	if r.Digest() != DigestOf(s.history) {
		t.Fatal("the digest changed")
	}
}

func TestImportOutlivesTheRecording(t *testing.T) {
	original := smallSample(50)
	j, s := replayRun(t, t.TempDir(), original)
	original.wantImported(t, j)
	original.wantImported(t, s.wantRun(t, j.dir))
	if j.Import(must(j.Imported())) == nil {
		t.Error("imported twice")
	}

	other, _ := replayRun(t, t.TempDir(), smallSample(49))
	check(t, os.Rename(other.path(importedName), j.path(importedName)))
	_, err := s.wantRun(t, j.dir).Imported()
	wantRefusal(t, err, refusal.Format, "does not hold the recording")
	_, err = other.Imported()
	wantRefusal(t, err, refusal.Format, "missing")
	live, _ := savedRun(t, 1)
	_, err = live.Imported()
	wantRefusal(t, err, refusal.Format, "no imported recording")
}

func TestARunThatBorrowsARecordingSavesNothing(t *testing.T) {
	original := smallSample(50)
	r := must(OpenRecording(original.export(t)))
	defer r.Close()
	j, s := closing(t, must(Create(t.TempDir(), Options{}))), &sample{}
	check(t, j.Borrow(r))
	check(t, s.step(j, []byte("fresh output")))
	check(t, os.RemoveAll(j.dir)) // A check may run `git clean`.
	check(t, j.Rebuild())
	before := Stamp(j.dir)
	check(t, s.step(j, []byte("more output")))
	if Stamp(j.dir) != before {
		t.Error("an event was saved")
	}
	original.wantImported(t, j)
	original.wantPayloads(t, j.Pack())
	s.wantEvents(t, j.Events())
	s.wantPayloads(t, j.Pack())
	if j.Borrow(r) == nil || j.Import(r) == nil {
		t.Error("it took a second recording")
	}
}

func TestRebuild(t *testing.T) {
	losses := map[string]func(dir string) error{
		"the parents too": func(dir string) error { return os.RemoveAll(filepath.Dir(filepath.Dir(dir))) },
		"an older copy put back": func(dir string) error {
			return errors.Join(os.RemoveAll(dir), os.Rename(dir+".old", dir))
		},
	}
	for _, name := range []string{journalName, packName, headName, importedName} {
		losses[name+" deleted"] = func(dir string) error { return os.Remove(filepath.Join(dir, name)) }
		losses[name+" replaced"] = func(dir string) error { return os.Rename(filepath.Join(dir+".old", name), filepath.Join(dir, name)) }
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), ".autocode", "runs", "one")
			check(t, os.MkdirAll(dir, 0o700))
			original := smallSample(3)
			j, s := replayRun(t, dir, original)
			check(t, os.CopyFS(dir+".old", os.DirFS(dir)))
			check(t, s.step(j, []byte("before")))
			j = s.wantRun(t, dir)
			if !j.Intact() {
				t.Fatal("not intact at first")
			}
			check(t, lose(dir))
			s.add([]byte("small, put after the loss"), prose(7, 1<<20+1))
			for _, data := range s.payloads {
				must(j.Pack().Put(data))
			}
			if err := s.step(j); j.Intact() || !errors.Is(err, errNotIntact) {
				t.Fatalf("Append after the loss: %v", err)
			}
			check(t, j.Rebuild())
			s.wantRun(t, dir)
			check(t, s.step(j, []byte("after")))
			original.wantImported(t, s.wantRun(t, dir))
			if mode := must(os.Stat(dir)).Mode().Perm(); name == "the parents too" && mode != 0o700 {
				t.Errorf("the directory has mode %v", mode)
			}
		})
	}
}
