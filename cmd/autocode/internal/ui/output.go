package ui

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

// CallOutput is a call's output for a person. Older recordings hold an Edit's raw result, which only repeats the whole file.
func CallOutput(call events.Entry) string {
	var result struct{ OriginalFile json.RawMessage }
	if call.Tool != "" && json.Unmarshal([]byte(call.Output), &result) == nil && result.OriginalFile != nil {
		return ""
	}
	return call.Output
}

// CallInput has what a tool's input holds beyond the call's command, with each key on a new line.
func CallInput(call events.Entry) (text string) {
	var input map[string]json.RawMessage
	if call.Tool == "" || json.Valid([]byte(call.Command)) || json.Unmarshal([]byte(call.Input), &input) != nil {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(input)) {
		value := string(input[key])
		_ = json.Unmarshal(input[key], &value) // What is no string stays JSON.
		if !strings.HasSuffix("/"+value, "/"+call.Command) {
			text += "\n  " + key + ": " + strings.ReplaceAll(strings.TrimSuffix(value, "\n"), "\n", "\n    ")
		}
	}
	return text
}

// FirstBytes keeps the start of a command's output, and counts the bytes that it drops.
type FirstBytes struct {
	Limit, Dropped int
	kept           []byte
}

func (b *FirstBytes) Write(data []byte) (int, error) {
	fits := min(len(data), b.Limit-len(b.kept))
	b.kept, b.Dropped = append(b.kept, data[:fits]...), b.Dropped+len(data)-fits
	return len(data), nil
}

func (b *FirstBytes) String() string { return string(b.kept) }
