package worktree

import (
	"testing"

	"github.com/autocode/autocode/events"
)

// holding returns a folder that has been compared often enough to hold its directories open.
func holding(t *testing.T) (*folder, events.Digest) {
	f := newFolder(t, Selection{})
	f.write("a/deep/one", "1")
	f.write("b/deep/one", "2")
	settle()
	tree := f.capture()
	for range holdAfter + 1 {
		f.differs(tree)
	}
	return f, tree
}

func TestAHeldDirectoryHidesNoChange(t *testing.T) {
	for script, paths := range map[string][]string{
		"echo > a/deep/one":      {"a/deep/one"},
		"touch a/deep/two":       {"a/deep/two"},
		"mv a c; mv b a; mv c b": {"a/deep/one", "b/deep/one"},
		"rm -r a/deep; mkdir a/deep; printf 3 > a/deep/one":  {"a/deep/one"},
		"mv a/deep .git; mkdir a/deep; printf 3 >a/deep/one": {"a/deep/one"},
		"mv a/deep .git; ln -s ../.git a/deep":               {"a/deep", "a/deep/one"},
	} {
		t.Run(script, func(t *testing.T) {
			f, tree := holding(t)
			equal(t, len(f.heldDirs.all), 4)
			f.sh(script)
			check(t, f.Apply(t.Context(), f.differs(tree, paths...)))
			f.differs(tree)
		})
	}
}

func TestDirectoriesAreHeldOnlyWhileThereIsRoom(t *testing.T) {
	taken := maxHeld() - heldCount.Load() - 1
	heldCount.Add(taken)
	defer heldCount.Add(-taken)
	f, tree := holding(t)
	equal(t, len(f.heldDirs.all), 1)
	f.sh("echo > a/deep/one; echo > b/deep/one")
	f.differs(tree, "a/deep/one", "b/deep/one")

	held := f.heldDirs.all[0]
	check(t, f.Close())
	if _, err := held.status(); err == nil {
		t.Error("a directory is still open")
	}
	equal(t, heldCount.Load(), maxHeld()-1)
}
