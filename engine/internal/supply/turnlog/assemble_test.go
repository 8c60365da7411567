package turnlog

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
)

// However calls overlap, end or fail to, their steps lead through stored trees to the last capture,
// and a call that was alone and whole has exactly the changes that were made while it was open.
func TestStepsAccountForEveryChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store, files := sourcetest.New(), map[string]string{"start": ""}
		from := store.Tree(files)
		var notes []Note
		var open []string
		alone := map[int][2]events.Digest{}
		for n := range rapid.IntRange(1, 12).Draw(t, "notes") {
			if path := rapid.SampledFrom([]string{"", "a", "b", "d/c"}).Draw(t, "edited"); path != "" {
				if files[path] = strconv.Itoa(n); rapid.Bool().Draw(t, "deleted") {
					delete(files, path)
				}
			}
			note := Note{Kind: Began, At: time.Unix(1000, int64(n)*1e8), Evidence: Evidence{Tree: store.Tree(files)}, Call: Call{ID: strconv.Itoa(n), Paths: []string{rapid.SampledFrom([]string{"a", "b"}).Draw(t, "named")}}}
			if at := rapid.IntRange(-1, len(open)-1).Draw(t, "ended"); at >= 0 {
				note.Kind, note.Call.ID = Ended, open[at]
				if open = slices.Delete(open, at, at+1); len(open) == 0 && notes[n-1].Kind == Began {
					alone[n-1] = [2]events.Digest{notes[n-1].Tree, note.Tree}
				}
			} else {
				open = append(open, note.Call.ID)
			}
			note.Call.Entry = events.Entry{Kind: events.EntryTool, Command: note.Call.ID}
			notes = append(notes, note)
		}
		work, err := Assemble(store, from, notes, events.Newest())
		if err != nil || work.Source != notes[len(notes)-1].Tree || len(work.Steps) != len(work.Entries) {
			t.Fatalf("got %+v, %v", work, err)
		}
		tree := from
		for n, step := range work.Steps {
			before := cmp.Or(step.Before, tree)
			if _, err := source.Diff(store, before, step.Source); err != nil || step.Call != n+1 || step.Label != work.Entries[n].Command {
				t.Fatalf("step %d is %+v: %v", n+1, step, err)
			}
			id, _ := strconv.Atoi(step.Label)
			if want, ok := alone[id]; ok && (want != [2]events.Digest{before, step.Source} || !step.Exact) {
				t.Fatalf("the call %d was alone, and its step is %+v", id, step)
			}
			tree = step.Source
		}
		if len(open) == 0 && tree != work.Source {
			t.Fatal("the last step is not the last capture")
		}
	})
}

func TestMessagesStandBetweenTheCalls(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	call := Call{ID: "1", ReadOnly: true, Entry: events.Entry{Kind: events.EntryTool, Command: "ls"}}
	work, err := Assemble(sourcetest.New(), events.Digest{}, []Note{
		{Kind: Began, At: at(2), Call: call}, {Kind: Ended, At: at(3), Call: call},
		{Kind: Stopped, At: at(5), Transcript: agent.Transcript{Messages: []agent.Message{{Text: "looking", At: at(1)}, {Text: "found", At: at(4)}}}},
	}, events.Newest())
	var got []string
	for _, entry := range work.Entries {
		got = append(got, entry.Text+entry.Command)
	}
	if err != nil || !slices.Equal(got, []string{"looking", "ls", "found"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
