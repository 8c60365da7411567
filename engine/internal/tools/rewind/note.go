package rewind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/history"
)

const (
	// noteLimit keeps a note well within what one argument of a command can hold, and textLimit is for each of its parts.
	noteLimit = 48 << 10
	textLimit = 4 << 10

	waitForPrompt = "\nDo not start on anything yet. Say in one line that you have read this, and wait for the next message.\n"
)

// handOver tells an agent of the turns that it did not see. If they are too many, it has the first and the latest.
func handOver(turns []history.Turn) string {
	parts, size := make([]string, len(turns)), 0
	for i, turn := range turns {
		parts[i] = fmt.Sprintf("\n## Turn %d\n", i+1) + quoted("The person asked:", turn.Prompt) +
			quoted("The agent changed:", strings.Join(turn.Paths, "\n")) + quoted("The agent answered:", turn.Answer)
		size += len(parts[i])
	}
	left := 0
	for ; size > noteLimit; left++ {
		size -= len(parts[1+left])
	}
	if left > 0 {
		parts = slices.Replace(parts, 1, 1+left, fmt.Sprintf("\nTurns 2 to %d are left out.\n", 1+left))
	}
	return "# Hand-over note\n\nYou take over a conversation about this project. This is a record of it, and not a list of things to do.\n" +
		"Some of its changes may have been taken back since, so trust the files.\n" + strings.Join(parts, "")
}

// quoted marks each line of a text as someone else's words.
func quoted(heading, text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	if text = "> " + strings.NewReplacer("\n", "\n> ", "\x00", "").Replace(text); len(text) > textLimit {
		text = strings.ToValidUTF8(text[:textLimit], "") + " [cut]"
	}
	return "\n" + heading + "\n" + text + "\n"
}
