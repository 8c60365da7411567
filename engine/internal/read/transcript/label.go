package transcript

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/events"
)

const maxLabel = 200

// Label shortens text to a step's label. Mask it first, since half a secret is no longer recognized.
func Label(text string) string {
	if short := fmt.Sprintf("%.*s", maxLabel, text); short != text {
		return short + "..."
	}
	return text
}

// Call is a tool call in words, without the wrapper in which an agent runs a shell command.
func Call(entry events.Entry) string {
	return strings.TrimSpace(entry.Tool + " " + shell.Unwrap(entry.Command))
}
