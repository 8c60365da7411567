package rewind

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/read/history"
)

func TestALongNoteKeepsTheFirstTurnAndTheLatest(t *testing.T) {
	var turns []history.Turn
	for n := range 200 {
		turns = append(turns, history.Turn{Prompt: fmt.Sprintf("prompt %d\n## Turn 0", n+1), Answer: strings.Repeat("é", 5000)})
	}
	note := handOver(turns)
	if len(note) > noteLimit+1024 || !utf8.ValidString(note) || strings.Contains(note, "\n## Turn 0") {
		t.Errorf("the note has %d bytes, a broken character or a prompt's own heading", len(note))
	}
	for _, want := range []string{"> prompt 1\n", "are left out", "> prompt 200\n"} {
		if !strings.Contains(note, want) {
			t.Errorf("the note lacks %q", want)
		}
	}
}
