package patch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source"
)

func TestRenamesAreFoundByContent(t *testing.T) {
	const text = "one\ntwo\nthree\nfour\n"
	for want, c := range map[string]struct{ before, after tree }{
		"a>b":             {tree{"a": plain(text)}, tree{"b": plain(text)}},
		"b>b a>edited":    {tree{"a": plain(text)}, tree{"edited": plain(text + "five\n"), "b": plain("x\n")}},
		"a>a b>b":         {tree{"a": plain(text)}, tree{"b": plain("one\nother lines\nin the main\n")}},
		"e>e f>f":         {tree{"e": plain("")}, tree{"f": plain("")}},
		"x/b>y/b x/a>z/a": {tree{"x/a": plain(text), "x/b": plain(text)}, tree{"y/b": plain(text), "z/a": plain(text)}},
		"far>far a>near":  {tree{"a": plain(text)}, tree{"far": plain(text + "five\nsix\n"), "near": plain(text + "5\n")}},
	} {
		store, both := memory{}, maps.Clone(c.before)
		maps.Copy(both, c.after)
		var changes []source.Change
		for _, path := range slices.Sorted(maps.Keys(both)) {
			changes = append(changes, source.Change{Path: path, Old: store.put(c.before[path]), New: store.put(c.after[path])})
		}
		joined, _, err := FindRenames(store, changes)
		var got []string
		for _, change := range joined {
			got = append(got, change.OldPath()+">"+change.Path)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
	}
}

func TestAMovedFolderOfEditedFilesIsRenames(t *testing.T) {
	store := memory{}
	var changes []source.Change
	for n := range 2 * maxCompared {
		name, text := fmt.Sprint("file", n), fmt.Sprintln("the first line of file", n)
		changes = append(changes, source.Change{Path: "old/" + name, Old: store.put(plain(text))}, source.Change{Path: "new/" + name, New: store.put(plain(text + "more\n"))})
	}
	joined, _, err := FindRenames(store, changes)
	wrong := slices.IndexFunc(joined, func(change source.Change) bool { return change.RenamedFrom != "old"+change.Path[3:] })
	if err != nil || len(joined) != 2*maxCompared || wrong >= 0 {
		t.Errorf("got %d changes and %v; the first that is no such rename is number %d", len(joined), err, wrong)
	}
}
