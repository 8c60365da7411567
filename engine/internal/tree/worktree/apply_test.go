package worktree

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func (f *folder) put(path string, kind events.Kind, data string) source.Change {
	_, name := source.Split(path)
	return source.Change{Path: path, New: f.store.(*sourcetest.Memory).Entry(name, kind, data)}
}

func (f *folder) apply(changes ...source.Change) error { return f.Apply(f.t.Context(), changes) }

func TestApplyRefusesUnsafeChangesBeforeWriting(t *testing.T) {
	f := newFolder(t, Selection{})
	first := f.put("!first", events.File, "x")
	for _, path := range []string{"", "..", "../x", "/x", "a//b", "a/./b", "a/", "a\x00", ".git/config", "a/.GiT", ".\u200dgit/x", ".AUTOCODE/x", "!first", "!first/x"} {
		refused(t, f.apply(first, f.put(path, events.File, "x")), refusal.Format)
	}
	refused(t, f.apply(f.put("link", events.Symlink, ".."), f.put("link-a", events.File, "x"), f.put("link/file", events.File, "x")), refusal.Format)
	refused(t, f.apply(source.Change{Path: ".git/HEAD", Old: first.New}), refusal.Format)
	lost, lying := first, first
	lost.Path, lost.New.Ref = "lost", events.RefTo([]byte("never stored"))
	lying.Path, lying.New.Ref.Size = "lying", 2
	refused(t, f.apply(first, lost), refusal.Payload)
	refused(t, f.apply(first, lying), refusal.Payload)
	f.holds()
}

func TestApplyFollowsNoLink(t *testing.T) {
	outer := newFolder(t, Selection{})
	outer.touch("outside/file", "project/.git/file")
	outer.sh("cd project; ln -s ../outside out; ln -s ../outside gone; ln -s .git in; ln -s ../outside/file soft; ln ../outside/file hard")
	outside, git := onDisk(t, outer.at("outside")), onDisk(t, outer.at("project/.git"))
	f := openFolder(t, outer.at("project"), outer.store, Selection{IgnoreGit: true})
	check(t, f.apply(f.put("out/file", events.File, "new"), f.put("in/file", events.File, "new"), f.put("soft", events.File, "new"),
		f.put("hard", events.Executable, "new"), source.Change{Path: "gone/file", Old: events.TreeEntry{Kind: events.File}}))
	equal(t, onDisk(t, outer.at("outside")), outside)
	equal(t, onDisk(t, outer.at("project/.git")), git)
	equal(t, f.sh("cat out/file in/file soft hard"), "newnewnewnew")
}

func TestApplyLeavesIgnoredFilesUnlessInTheWay(t *testing.T) {
	live := newFolder(t, Selection{})
	live.write(".gitignore", "*.o\n")
	live.touch("dropped/a", "emptied/a", "removed/deep/a", "swapped/a")
	f := live.replica()
	f.moveTo(live.capture())
	f.touch("dropped/keep.o", "swapped/lose.o", "keep.o")
	f.sh("chmod a-w removed/deep emptied")
	emptied, err := os.Stat(f.at("emptied"))
	check(t, err)
	live.sh("rm -r dropped emptied/a removed swapped; touch swapped")
	f.moveTo(live.capture())
	f.holds(".gitignore", "dropped", "dropped/keep.o", "emptied", "keep.o", "swapped")
	if now, err := os.Stat(f.at("emptied")); err != nil || !os.SameFile(now, emptied) {
		t.Errorf("a directory that stays was made anew: %v", err)
	}
}

func TestDamagedBytesNeverReachAPath(t *testing.T) {
	for _, size := range []int{10, streamAbove + 1} {
		f := newFolder(t, Selection{})
		f.write("file", "old")
		change := f.put("file", events.File, strings.Repeat("x", size))
		f.store.(*sourcetest.Memory).Damage(change.New.Ref.SHA256)
		equal(t, refused(t, f.apply(change), refusal.Payload).Paths, []string{"file"})
		f.holds("file")
		equal(t, f.sh("cat file"), "old")
	}
}

// With TMPDIR on a file system that folds names, this takes the other branch.
func TestNamesAreKeptApartOrRefused(t *testing.T) {
	for _, names := range [][2]string{{"README", "readme"}, {"e\u0301", "é"}} {
		for _, shape := range [][2]string{{"", ""}, {"/x", "/y"}, {"", "/y"}, {"/x", ""}} {
			for _, together := range []bool{true, false} {
				f := newFolder(t, Selection{})
				a, b := f.put(names[0]+shape[0], events.File, "a"), f.put(names[1]+shape[1], events.File, "b")
				var err error
				if together {
					err = f.apply(a, b)
				} else {
					check(t, f.apply(a))
					err = f.apply(b)
				}
				if accepts(t, names[:]...) {
					check(t, err)
					f.selects(a.Path, b.Path)
				} else {
					equal(t, refused(t, err, refusal.Destination).Paths, names[:])
				}
			}
		}
	}
}

func TestARenameOfCaseIsNoCollision(t *testing.T) {
	live := newFolder(t, Selection{})
	live.touch("dir/file", "name")
	f := live.replica()
	f.moveTo(live.capture())
	live.sh("mv dir x; mv x DIR; mv name x; mv x NAME")
	f.moveTo(live.capture())
	f.holds("DIR", "DIR/file", "NAME")
}

func TestANameTooLongForTheDestination(t *testing.T) {
	f := newFolder(t, Selection{})
	refused(t, f.apply(f.put(strings.Repeat("n", 1000), events.File, "x")), refusal.Destination)
}

func TestEveryVersionLooksNew(t *testing.T) {
	f := newFolder(t, Selection{})
	stat := func(path string) os.FileInfo {
		info, err := os.Stat(f.at(path))
		check(t, err)
		return info
	}
	f.write("calc.py", "n = 0")
	seconds := map[int64]bool{stat("calc.py").ModTime().Unix(): true}
	for n := 1; n <= 9; n++ {
		change := f.put("calc.py", events.File, fmt.Sprint("n = ", n))
		if n%3 == 0 {
			check(t, f.apply(source.Change{Path: change.Path, Old: change.New}))
		}
		if n == 5 {
			f = openFolder(t, f.path, f.store, Selection{})
		}
		f.touch("product")
		check(t, f.apply(change))
		mtime := stat("calc.py").ModTime()
		if seconds[mtime.Unix()] || !mtime.After(stat("product").ModTime()) {
			t.Fatalf("version %d is dated %v, after the seconds %v and a product of %v", n, mtime, seconds, stat("product").ModTime())
		}
		seconds[mtime.Unix()] = true
	}
}

func TestTheClockLeadsOnlyAsFarAsItMust(t *testing.T) {
	var c clock
	now := time.Now().Truncate(time.Second)
	date := func(data string, at time.Time) time.Time {
		return c.date([]placement{{Change: &source.Change{Path: "a", New: events.TreeEntry{Ref: events.RefTo([]byte(data))}}}}, at)
	}
	c.saw(version{"odd", 1}, now.AddDate(50, 0, 0))
	for i := range 100 {
		data := strings.Repeat("x", i%10)
		got := date(data, now)
		equal(t, got, now.Add(time.Duration(i)*time.Microsecond))
		c.saw(version{"a", int64(len(data))}, got)
	}
	equal(t, date("y", now), now.Add(time.Second))
	c.saw(version{"a", 1}, now.Add(1500*time.Millisecond)) // somebody else's edit
	equal(t, date("y", now), now.Add(2*time.Second))
	equal(t, date("z", now.Add(time.Minute)), now.Add(time.Minute))
}
