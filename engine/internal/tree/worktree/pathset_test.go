package worktree

import (
	"strings"
	"testing"
)

func TestAPathSetFindsNamesThatSortAroundTheSlash(t *testing.T) {
	set := pathSet{}.with([]string{"d/a0", "d/a/", "d/a.o", "d/a/inner", "d.x/b", "d/a-b/deep", "d0/b", "d/a.o", "d/c"})
	if want := "d.x/b d/a-b/deep d/a.o d/a/ d/a0 d/c d0/b"; strings.Join(set, " ") != want {
		t.Fatalf("the set is %q", set)
	}
	for _, asDir := range []bool{false, true} {
		below, found := set.below("d"), ""
		for _, name := range []string{"a", "a-b", "a.o", "a0", "b", "c"} {
			if below.has(name, asDir) {
				found += " " + name
			}
		}
		if want := map[bool]string{false: " a.o a0 c", true: " a"}[asDir]; found != want {
			t.Errorf("as directories %v: found%s, want%s", asDir, found, want)
		}
	}
}
