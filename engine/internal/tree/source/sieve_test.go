package source_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
)

func TestASieveFindsWhatMatchesAndComparesTheRestOnce(t *testing.T) {
	store := sourcetest.New()
	directory := func(tree events.Tree) events.Ref {
		ref, err := store.Put(tree.Encode())
		if err != nil {
			t.Fatal(err)
		}
		return ref
	}
	var wide, middle, top events.Tree
	for n := range 200 {
		wide = append(wide, events.TreeEntry{Name: fmt.Sprintf("f%03d", n), Kind: events.File, Ref: source.EmptyRef})
	}
	for _, name := range []string{"a", "b", "c"} {
		middle = append(middle, events.TreeEntry{Name: name, Kind: events.Directory, Ref: directory(wide)})
	}
	for _, name := range []string{"x", "y", "z"} {
		top = append(top, events.TreeEntry{Name: name, Kind: events.Directory, Ref: directory(middle)})
	}
	root := directory(top).SHA256
	for _, patterns := range [][]string{{"none"}, {"f007"}, {"b"}, {"z/"}, {"/y/c/f1*"}, {"**/c/f007"}, {"f007", "!/x/*/f007"}, {"z/**"}, {"*", "!*/", "!x/**"}} {
		globs, err := source.NewGlobs(patterns)
		want, diffErr := source.Diff(store, events.Digest{}, root)
		if err != nil || diffErr != nil {
			t.Fatal(err, diffErr)
		}
		want = slices.DeleteFunc(want, func(change source.Change) bool { return !globs.Match(change.Path) })
		sieve := source.NewSieve(globs)
		for walk := range 2 {
			var got []source.Change
			effort, err := sieve.WalkDiff(t.Context(), store, events.Digest{}, root, func(change source.Change) error {
				got = append(got, change)
				return nil
			})
			if err != nil || !slices.Equal(got, want) || len(want) == 0 && walk > 0 && effort > 2000 {
				t.Errorf("%q: %d changes for %d, with an effort of %d: %v", patterns, len(got), len(want), effort, err)
			}
		}
	}
}
