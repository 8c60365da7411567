package prompt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
)

func TestSourceGetsItsRoomFirst(t *testing.T) {
	store := sourcetest.New()
	long := strings.Repeat("a long line of no interest\n", 10_000)
	merged := map[string]string{}
	for n := range 100 {
		merged[fmt.Sprintf("merged/%d.go", n)] = long[:5400]
	}
	committed := store.Tree(merged)
	merged["Cargo.lock"], merged["a_table.go"], merged["b_table.go"], merged["z.go"] = long, long, long, "the fix\n"
	got, err := describe(store, store.Tree(map[string]string{"old.go": "gone\n"}), store.Tree(merged), committed, changeQuoted)
	if err != nil {
		t.Fatal(err)
	}
	const first = "added a_table.go (cut short below)\nadded b_table.go (cut short below)\nadded z.go\nadded merged/0.go (as committed) (not quoted)\n"
	if !strings.HasPrefix(got.Paths, first) || !strings.HasSuffix(got.Paths, "added Cargo.lock (not quoted)\n") || strings.Count(got.Paths, "\n") != 105 {
		t.Errorf("the paths are\n%s", got.Paths)
	}
	if !strings.Contains(got.Patch, "+the fix\n") || len(got.Patch) > changeQuoted+100 || len(got.Patch) < changeQuoted-100 {
		t.Errorf("the patch has %d bytes, and ends\n%s", len(got.Patch), got.Patch[len(got.Patch)-300:])
	}
}

func TestAHugeChangeIsCounted(t *testing.T) {
	store, files := sourcetest.New(), map[string]string{"z.go": "the fix\n"}
	for n := range pathsListed + 4 {
		files[fmt.Sprintf("vendor/%04d", n)] = "x\n"
	}
	got, err := describe(store, events.Digest{}, store.Tree(files), events.Digest{}, changeQuoted)
	if err != nil || !strings.HasPrefix(got.Paths, "added z.go\n") || !strings.HasSuffix(got.Paths, "and 5 more, from \"vendor/1999\" on\n") {
		t.Errorf("got %v and %.100q", err, got.Paths)
	}
}
