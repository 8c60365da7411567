package worktree

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func skippedPaths(f *folder) (paths []string) {
	for _, skipped := range f.Skipped() {
		paths = append(paths, skipped.Path)
	}
	return paths
}

func TestALenientCaptureNamesWhatItCannotTake(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{Lenient: true, MaxFile: 100})
	f.touch("dir/grows", "plain")
	f.capture()
	f.write("dir/grows", strings.Repeat("x", 101))
	f.write("wild/.gitignore", strings.Repeat("*\n", maxPatternBytes))
	deep := strings.Repeat("d/", events.MaxTreeDepth)
	f.touch("wild/file", deep+"file")
	f.sh("git init -q; echo nonsense > .git/index")
	f.selects("dir/", "plain", "wild/file", deep[2:])
	equal(t, skippedPaths(f), []string{".git/", deep, "dir/grows", "wild/.gitignore"})
	equal(t, f.Skipped()[2].Why, "it is past the limit of 100 bytes for one file")
	f.sh("rm -r .git d wild; echo small > dir/grows")
	f.selects("dir/grows", "plain")
	equal(t, len(f.Skipped()), 0)
}

func TestALenientCaptureGoesPastWhatIsUnreadable(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read anything")
	}
	f := newFolder(t, Selection{Lenient: true})
	f.touch("file", "locked/x", "unsearchable/x", "plain", "sub/.gitignore", "sub/id_work")
	whole := f.capture()
	f.sh("chmod 0 file locked sub/.gitignore sub/id_work; chmod 400 unsearchable")
	defer f.sh("chmod 700 locked unsearchable")
	f.selects("plain", "sub/")
	equal(t, skippedPaths(f), []string{"file", "locked/", "sub/.gitignore", "sub/id_work", "unsearchable/"})
	equal(t, f.Skipped()[0].Why, "permission denied")
	f.differs(whole)
	for _, path := range []string{"file", "locked", "locked/x", "unsearchable/y"} {
		refused(t, openFolder(t, f.path, f.store, f.selection).apply(f.put(path, events.File, "new")), refusal.Destination)
	}
}

func TestAFileThatKeepsChangingIsSkipped(t *testing.T) {
	f := newFolder(t, Selection{Lenient: true})
	f.write("log", strings.Repeat("x", streamAbove+1))
	f.touch("plain")
	f.store = meddling{sourcetest.New(), func() error { f.sh("echo more >> log"); return nil }}
	equal(t, f.leaves(f.capture()), []string{"plain"})
	equal(t, f.Skipped(), []Skipped{{"log", "it keeps changing"}})
}

func TestAFailingStoreIsNeverSkipped(t *testing.T) {
	f := openFolder(t, scratch(t), meddling{sourcetest.New(), func() error { return syscall.ENOSPC }}, Selection{Lenient: true})
	f.touch("file")
	if _, err := f.Capture(t.Context(), events.Digest{}); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
}

func TestTheHeaviestPartsOfAnOversizedTreeAreSkipped(t *testing.T) {
	f := newFolder(t, Selection{Lenient: true})
	f.touch("top", "src/a", "src/b", "src/many/1", "src/many/2", "src/many/3", "src/many/4")
	f.write("src/heavy", strings.Repeat("x", 100))
	top, err := f.openTop()
	check(t, err)
	defer top.Close()
	s := &scan{Worktree: f.Worktree, ctx: t.Context()}
	check(t, s.run(descriptor(top.Fd()), source.EmptyRef))
	s.trim(source.Extent{Entries: 8, Bytes: 100})
	s.reportOmitted()
	equal(t, skippedPaths(f), []string{"src/heavy", "src/many/"})
}

func TestWhatWasNotCapturedIsNeverLost(t *testing.T) {
	f := newFolder(t, Selection{Lenient: true, MaxFile: 100})
	f.touch("dir/large", "other")
	small := f.capture()
	f.write("dir/large", strings.Repeat("x", 101))
	before := onDisk(t, f.path)
	f.differs(small)
	f.differs(events.Digest{}, "other")
	for _, w := range []*folder{f, openFolder(t, f.path, f.store, f.selection)} {
		for _, path := range []string{"dir", "dir/large", "dir/large/below"} {
			err := w.apply(source.Change{Path: "other"}, f.put(path, events.File, "new"))
			equal(t, refused(t, err, refusal.Destination).Paths, []string{"dir/large"})
		}
		check(t, w.apply(source.Change{Path: "dir/large"}))
		equal(t, onDisk(t, f.path), before)
	}
}

func TestOurOwnOutputIsNeverSource(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{})
	f.touch("logs/out", "plain")
	f.sh("git init -q; git add -A; ln logs/out twin")
	with := f.capture()
	output, err := os.Stat(f.at("logs/out"))
	check(t, err)
	f = openFolder(t, f.path, f.store, Selection{NeverFiles: []os.FileInfo{output}, Include: []string{"twin"}})
	f.last = with
	f.selects("logs/", "plain")
	equal(t, f.Outputs(), []string{"logs/out", "twin"})
	equal(t, len(f.LeftOut()), 0)
	f.differs(with)
	refused(t, f.apply(f.put("twin", events.File, "new")), refusal.Destination)
}
