package ui

import (
	"encoding/json"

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
