package source_test

import (
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
)

func TestGraftingADiffGivesTheOtherTree(t *testing.T) {
	store := sourcetest.New()
	var trees []events.Digest
	for _, files := range []map[string]string{
		{}, {"a": "1"}, {"a/": ""}, {"a/b": "1"}, {"a/b/": "", "c": "2"}, {"a/b/c": "1", "a/d": "2"}, {"a/b/c": "3", "a-b": ""},
	} {
		trees = append(trees, store.Tree(files))
	}
	for _, from := range trees {
		for _, to := range trees {
			changes, err := source.Diff(store, from, to)
			check(t, err)
			got, err := source.Graft(store, from, changes)
			check(t, err)
			equal(t, got, to)
		}
	}
}

func TestGraftCanKeepAnEmptiedDirectory(t *testing.T) {
	store := sourcetest.New()
	got, err := source.GraftKeepingDirectories(store, store.Put, store.Tree(map[string]string{"a/b": "1"}), []source.Change{{Path: "a/b"}})
	check(t, err)
	equal(t, got, store.Dir("", store.Dir("a")).Ref.SHA256)
}
