package source_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
)

// The names sort on both sides of the slash, where the order of a tree and that of paths part.
func TestChangesComeInTheOrderOfTheirPaths(t *testing.T) {
	path := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "a.b-c", "a-", "a0", "b"}), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		store, differing := sourcetest.New(), map[string]bool{}
		tree := func(content string) map[string]string {
			files := map[string]string{}
			for _, parts := range rapid.SliceOf(path).Draw(t, content) {
				name := strings.Join(parts, "/")
				if !slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(other string) bool {
					return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
				}) {
					files[name], differing[name] = content, true
				}
			}
			return files
		}
		var got []string
		_, err := source.WalkDiff(store, store.Tree(tree("before")), store.Tree(tree("after")), func(change source.Change) error {
			got = append(got, change.Path)
			return nil
		})
		if want := slices.Sorted(maps.Keys(differing)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q (%v), want %q", got, err, want)
		}
	})
}
