package worktree

import (
	"os"
	"testing"
	"time"

	"github.com/autocode/autocode/refusal"
)

func TestTheOrderOfTimesIsReproduced(t *testing.T) {
	t.Parallel()
	live := newFolder(t, Selection{})
	live.touch("a", "b", "dir/c", "dir/d")
	live.sh("touch -t 200101010000 dir/d a; touch -t 200201010000 dir/c; ln -s a link")
	live.capture()
	equal(t, live.TimeOrder(), [][]string{{"a", "dir/d"}, {"dir/c"}, {"b"}})

	replica := live.replica()
	mtime := func(path string) time.Time {
		info, err := os.Stat(replica.at(path))
		check(t, err)
		return info.ModTime()
	}
	follow := func() {
		t.Helper()
		replica.moveTo(live.capture())
		replica.AwaitDates()
		times, err := replica.SetTimeOrder(t.Context(), append(live.TimeOrder(), []string{"missing/file", "link"}))
		check(t, err)
		equal(t, times, map[string]time.Time{"a": mtime("a"), "b": mtime("b"), "dir/c": mtime("dir/c"), "dir/d": mtime("dir/d")})
		replica.differs(live.last)
		order := replica.TimeOrder()
		equal(t, order, live.TimeOrder())
		if newest := mtime(order[len(order)-1][0]); newest.UnixNano() >= fileClock() {
			t.Errorf("a file is dated %v, which what is built now would not be newer than", newest)
		}
	}
	follow()

	// The same size in the same second makes Apply date the file ahead.
	old, kept := mtime("a"), mtime("b")
	live.write("a", "A")
	live.sh("touch -t 200301010000 b")
	follow()
	if mtime("a").Unix() == old.Unix() || !mtime("b").Equal(kept) {
		t.Errorf("a went from %v to %v, and b from %v to %v", old, mtime("a"), kept, mtime("b"))
	}
	_, err := replica.SetTimeOrder(t.Context(), [][]string{{"../outside"}})
	refused(t, err, refusal.Format)
}
