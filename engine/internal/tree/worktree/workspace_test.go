package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	live := newFolder(t, Selection{})
	live.write("file", "000")
	replay := live.replica()
	tamper := func(f *folder, data string) {
		info, err := os.Stat(f.at("file"))
		check(t, err)
		f.write("file", data)
		check(t, os.Chtimes(f.at("file"), info.ModTime(), info.ModTime()))
	}
	for i := 1; i <= 100; i++ {
		if i%25 == 0 {
			settle()
		}
		before := live.capture()
		tamper(live, fmt.Sprintf("%03d", i))
		changes, err := source.Diff(live.store, before, live.capture())
		check(t, err)
		equal(t, len(changes), 1)
		check(t, replay.Apply(t.Context(), changes))
		tamper(replay, "bad")
		replay.differs(live.last, "file")
	}
}

func TestNothingIsCachedWithinATick(t *testing.T) {
	for _, c := range []struct {
		ctime, now time.Duration
		want       bool
	}{
		{time.Hour + 1, time.Hour + 4*time.Millisecond, false},
		{time.Hour + 1, time.Hour + 20*time.Millisecond, true},
		{time.Hour, time.Hour + 1900*time.Millisecond, false},
		{time.Hour, time.Hour + 3*time.Second, true},
		{time.Hour + 1, time.Minute, false},
	} {
		if got := (status{ctime: int64(c.ctime)}).settled(int64(c.now)); got != c.want {
			t.Errorf("changed at %v, settled at %v = %v", c.ctime, c.now, got)
		}
	}
}

func TestCaptureStoresOnlyWhatTheStoreLacks(t *testing.T) {
	f := newFolder(t, Selection{})
	store := f.store.(*sourcetest.Memory)
	f.touch("a/x", "b/y")
	settle()
	f.differs(events.Digest{}, "a/x", "b/y")
	equal(t, store.Puts(), 0)
	f.capture()
	equal(t, store.Puts(), 5)
	f.capture()
	equal(t, store.Puts(), 5)
	store.Delete(events.Sum([]byte("a/x")))
	f.capture()
	equal(t, store.Puts(), 6)
}

func TestAnExtraEmptyDirectoryIsNoDifference(t *testing.T) {
	f := newFolder(t, Selection{})
	f.sh("mkdir empty; touch file")
	f.capture()
	f.sh("mkdir -p extra/deeper empty/deeper")
	f.differs(f.last)
	f.sh("rm -r empty file; mkdir file")
	f.differs(f.last, "empty", "file")
}

func TestCompareJudgesByTheWantedPatterns(t *testing.T) {
	f := newFolder(t, Selection{IgnoreGit: true})
	f.write(".gitignore", "data/\n")
	f.capture()
	f.write(".gitignore", "hidden\n")
	f.write(".cache/.gitignore", "*\n")
	f.touch("data/precious", "hidden", ".cache/x")
	check(t, f.Apply(t.Context(), f.differs(f.last, ".gitignore", "hidden")))
	f.differs(f.last)
	f.holds(".cache", ".cache/.gitignore", ".cache/x", ".gitignore", "data", "data/precious")
}

// meddling is a store that acts just before it takes a payload.
type meddling struct {
	*sourcetest.Memory
	act func() error
}

func (m meddling) PutVersion(data []byte, _ events.Ref) (events.Ref, error) {
	if err := m.act(); err != nil {
		return events.Ref{}, err
	}
	return m.Put(data)
}

func (m meddling) PutVersionFrom(r io.ReadSeeker, _ events.Ref) (events.Ref, error) {
	if err := m.act(); err != nil {
		return events.Ref{}, err
	}
	return m.PutFrom(r)
}

func TestFilesThatChangeDuringACapture(t *testing.T) {
	large := strings.Repeat("x", streamAbove+1)
	for name, script := range map[string]string{
		"vanishes": "rm -r b d", "becomes a pipe": "rm b; mkfifo b", "becomes a link": "rm -r b d; ln -s a b; ln -s . d",
		"becomes a directory": "rm b; mkdir b; touch b/c", "grows": "echo more >> a", "shrinks": "echo less > a",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, Selection{})
			f.write("a", large)
			f.touch("b", "d/e")
			f.store = meddling{sourcetest.New(), sync.OnceValue(func() error { f.sh(script); return nil })}
			equal(t, f.capture(), openFolder(t, f.path, f.store, Selection{}).capture())
		})
	}
}

func TestCaptureBesideABusyWriter(t *testing.T) {
	f := newFolder(t, Selection{})
	ctx, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	var rounds atomic.Int64
	group.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			// Whether each of these succeeds does not matter, only that the folder churns.
			_ = os.WriteFile(f.at("log"), []byte(strings.Repeat("x", i%5000)), 0o666)
			_ = os.MkdirAll(f.at("tmp/dir"), 0o777)
			_ = os.Symlink("log", f.at("tmp/dir/link"))
			_ = os.RemoveAll(f.at("tmp"))
			rounds.Add(1)
		}
	})
	// On a busy machine the writer may start late.
	for captures := 0; captures < 100 || rounds.Load() < 20; captures++ {
		f.capture()
	}
	stop()
	group.Wait()
	f.selects("log")
}

func TestAFailingStoreIsNoVanishedFile(t *testing.T) {
	f := openFolder(t, scratch(t), meddling{sourcetest.New(), func() error { return syscall.ENOENT }}, Selection{})
	f.touch("file")
	if _, err := f.Capture(t.Context(), events.Digest{}); err == nil || !strings.Contains(err.Error(), `cannot store "file"`) {
		t.Fatalf("got %v", err)
	}
}

func TestAnUnreadableFileIsAnError(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read anything")
	}
	f := newFolder(t, Selection{})
	f.write(".gitignore", "locked\n")
	f.touch("dir/file", "locked")
	f.sh("chmod 0 locked")
	for _, path := range []string{"dir/file", "dir"} {
		settle()
		f.capture()
		f.sh("chmod 0 " + path)
		_, err := f.Capture(t.Context(), f.last)
		f.sh("chmod 700 " + path)
		if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestCaptureRefusesAtALimitBeforeReading(t *testing.T) {
	sparse := func(f *folder, path string, size int64) {
		f.write(path, "")
		check(t, os.Truncate(f.at(path), size))
	}
	for limit, build := range map[string]func(*folder){
		source.FileLimit: func(f *folder) { sparse(f, "huge", events.MaxFileSize+1) },
		ignoreLimit: func(f *folder) {
			sparse(f, ".gitignore", maxPatternBytes/2)
			sparse(f, "b/.gitignore", maxPatternBytes/2+1)
		},
		source.DepthLimit: func(f *folder) { f.touch(strings.Repeat("d/", events.MaxTreeDepth+1) + "f") },
		source.SizeLimit: func(f *folder) {
			for i := range events.MaxTreeSize / events.MaxFileSize {
				sparse(f, fmt.Sprint("part", i), events.MaxFileSize)
			}
		},
	} {
		f := newFolder(t, Selection{})
		f.touch("a")
		build(f)
		_, err := f.Capture(t.Context(), events.Digest{})
		if r := refused(t, err, refusal.Limit); !strings.Contains(r.Message, limit) || f.store.(*sourcetest.Memory).Puts() > 0 {
			t.Errorf("%s: %v, after %d puts", limit, r, f.store.(*sourcetest.Memory).Puts())
		}
	}
}

func TestTheDeepestTreeIsLongerThanAPath(t *testing.T) {
	store := sourcetest.New()
	entry := store.Entry("file", events.File, "x")
	for range events.MaxTreeDepth {
		entry = store.Dir(strings.Repeat("d", 40), entry)
	}
	f := openFolder(t, scratch(t), store, Selection{})
	f.moveTo(entry.Ref.SHA256)
	equal(t, openFolder(t, f.path, store, Selection{}).capture(), entry.Ref.SHA256)
	f.moveTo(events.Digest{})
	f.holds()
}

func TestAReplacedWorkspaceIsAnError(t *testing.T) {
	outer := newFolder(t, Selection{})
	outer.touch("project/file")
	f := openFolder(t, outer.at("project"), outer.store, Selection{})
	f.capture()
	outer.sh("mv project old; mkdir project")
	if _, err := f.Compare(t.Context(), f.last); err == nil || !strings.Contains(err.Error(), "replaced") {
		t.Fatalf("got %v", err)
	}
}

func TestCancellingLosesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := openFolder(t, scratch(t), meddling{sourcetest.New(), func() error { cancel(); return nil }}, Selection{})
	f.touch("a", "b")
	if _, err := f.Capture(ctx, events.Digest{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	f.selects("a", "b")
}

func TestProgressIsReportedDuringALongCapture(t *testing.T) {
	slowly := func() error { time.Sleep(reportEvery); return nil }
	f := openFolder(t, scratch(t), meddling{sourcetest.New(), slowly}, Selection{})
	f.write("file", "12345")
	var last string
	f.OnProgress(func(files int, bytes int64) { last = fmt.Sprint(files, bytes) })
	f.capture()
	equal(t, last, "1 5")
}

func TestConcurrentCallsAgree(t *testing.T) {
	f := newFolder(t, Selection{})
	for i := range 300 {
		f.touch(fmt.Sprint(i%5, "/", i))
	}
	var sources [4]events.Digest
	var errs [4]error
	var group sync.WaitGroup
	for i := range sources {
		group.Go(func() { sources[i], errs[i] = f.Capture(t.Context(), events.Digest{}) })
	}
	group.Wait()
	check(t, errors.Join(errs[:]...))
	want := openFolder(t, f.path, f.store, Selection{}).capture()
	equal(t, sources, [4]events.Digest{want, want, want, want})
	f.replica().moveTo(want)
}
