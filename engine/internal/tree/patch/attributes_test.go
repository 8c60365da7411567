package patch

import (
	"slices"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
)

func TestConvertedFollowsTheNearestAttributes(t *testing.T) {
	store := sourcetest.New()
	tree := store.Tree(map[string]string{
		".gitattributes":     "\ufeff*.psd filter=lfs -text\r\n# *.txt ident\n*.c ident\n*.txt text\n",
		"sub/.gitattributes": "plain.c -ident\n/only.txt working-tree-encoding=UTF-16\n",
		"a.psd":              "", "a.txt": "", "only.txt": "", "sub/a.c": "", "sub/plain.c": "", "sub/only.txt": "",
	})
	changes, err := source.Diff(store, tree, events.Digest{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := Converted(store, tree, changes)
	if want := []string{"a.psd", "sub/a.c", "sub/only.txt"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}
