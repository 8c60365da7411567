package agent

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/autocode/autocode/events"
)

// toolCall describes a call to a tool other than the shell, by what it acts on if that can be told.
func toolCall(name string, input json.RawMessage) events.Entry {
	var subject struct {
		Command, Pattern, FilePath, Path, URL, Query string
		SnakeFilePath                                string `json:"file_path"`
	}
	_ = json.Unmarshal(input, &subject) // Any other input is shown as it is.
	summary := cmp.Or(subject.Command, subject.Pattern, subject.FilePath, subject.SnakeFilePath, subject.Path, subject.URL, subject.Query)
	return events.Entry{Kind: events.EntryTool, Tool: cmp.Or(name, "tool"), Command: cmp.Or(summary, fmt.Sprintf("%.2000s", input))}
}
