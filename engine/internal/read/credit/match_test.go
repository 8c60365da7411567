package credit

import (
	"slices"
	"strings"
	"testing"
	"time"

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
			// An index must lead to each of them.
			wanted := map[Mark]bool{}
			commit.Wanted(func(mark Mark) { wanted[mark] = true })
			for _, call := range got {
				if !slices.ContainsFunc(each.calls[call].Edits[0].Marks(), func(mark Mark) bool { return wanted[mark] }) {
					t.Errorf("no mark leads to call %d", call)
				}
			}
		})
	}
}
