package credit

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// edit is a change to the file f, whose lines a bar parts. Its result differs from that of every other.
func edit(lines string) Edit {
	return OfPatch(git.FilePatch{Path: "f", OldPath: "f", Blob: lines, Lines: strings.Split(lines, "|")})
}

func TestWhichCallsAreBehindACommit(t *testing.T) {
	made := time.Now()
	on := func(branch string, head events.CommitID, lines string) Call {
		place := events.Checkout{Head: head, Branch: branch}
		return Call{Edits: []Edit{edit(lines)}, Before: place, After: place, Time: made.Add(-time.Hour)}
	}
	// moving is a call that brings a line from one file to another.
	moving := func(line string, from, to fsutil.Path) Call {
		call := on("b", "old", "+"+line)
		call.Edits = append(call.Edits, edit("-"+line))
		call.Edits[0].Path, call.Edits[1].Path = to, from
		return call
	}
	elsewhere := on("b", "old", "+one")
	elsewhere.Edits[0].Path = "d"
	for name, each := range map[string]struct {
		commit string
		calls  []Call
		want   []int
	}{
		"each call that wrote a line": {"+one|+two", []Call{on("b", "old", "+one"), on("b", "old", "+three"), on("b", "old", "+two")}, []int{0, 2}},
		"whatever its white space":    {"+\tif a  {| x", []Call{on("b", "old", "+if a {")}, []int{0}},
		"the latest of two":           {"+one| x", []Call{on("b", "parent", "+one"), on("b", "parent", "+one")}, []int{1}},
		"the one on its branch":       {"+one| x", []Call{on("b", "old", "+one"), on("other", "old", "+one")}, []int{0}},
		"the one on its parent":       {"+one| x", []Call{on("b", "parent", "+one"), on("b", "old", "+one")}, []int{0}},
		"none that came after it":     {"+one| x", []Call{on("b", "commit", "+one")}, nil},
		"one that only removed":       {"-one|-two", []Call{on("b", "old", "-one")}, []int{0}},
		"none for a brace":            {"+mine|+}", []Call{on("b", "parent", "+theirs|+}")}, nil},
		"none for a stray line":       {"+nil|+a|+b|+c", []Call{on("other", "old", "+nil|+x|+y|+z")}, nil},
		"a part that was committed":   {"+nil|+a|+b|+c", []Call{on("b", "parent", "+nil|+x|+y|+z")}, []int{0}},
		"through other files":         {"+one| x", []Call{elsewhere, moving("one", "d", "e"), moving("one", "e", "f")}, []int{0, 1, 2}},
		"not through other lines":     {"+one|+two", []Call{elsewhere, moving("two", "d", "f"), on("b", "old", "+one")}, []int{1, 2}},
		"none that only moved it":     {"+one| x", []Call{on("b", "old", "+one"), on("b", "old", "-one| x|+one")}, []int{0}},
	} {
		t.Run(name, func(t *testing.T) {
			files := git.FilesIn(t.TempDir())
			defer files.Close()
			commit := Commit{git.CommitInfo{ID: "commit", Parents: []events.CommitID{"parent"}, Time: made}, []Edit{edit(each.commit)}}
			got := NewMatcher(t.Context(), each.calls, "b", files).Behind(commit)
			if !slices.Equal(got, each.want) {
				t.Errorf("the calls are %v, want %v", got, each.want)
			}
			// An index must lead to each of them that changed the file itself.
			wanted := map[Mark]bool{}
			commit.Wanted(func(mark Mark) { wanted[mark] = true })
			for _, call := range got {
				if first := each.calls[call].Edits[0]; first.Path == "f" && !slices.ContainsFunc(first.Marks(), func(mark Mark) bool { return wanted[mark] }) {
					t.Errorf("no mark leads to call %d", call)
				}
			}
		})
	}
}
