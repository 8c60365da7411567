package modeltest

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/events"
)

// Describe gives a transcript one line per entry.
func Describe(entries []events.Entry) string {
	var text strings.Builder
	for _, entry := range entries {
		line := string(entry.Kind) + ": " + entry.Text
		if entry.Kind == events.EntryTool {
			code := "-"
			if entry.ExitCode != nil {
				code = fmt.Sprint(*entry.ExitCode)
			}
			line = fmt.Sprintf("%s$ %s (%s) %s", entry.Tool, entry.Command, code, entry.Output)
		}
		text.WriteString(strings.ReplaceAll(strings.TrimSpace(line), "\n", `\n`) + "\n")
	}
	return text.String()
}
