package transcript

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
)

func TestALineThatIsNoEntryIsKeptAsText(t *testing.T) {
	var lines bytes.Buffer
	call := events.Entry{Kind: events.EntryTool, Command: "bash -lc 'make test'", Output: strings.Repeat("long ", 30000)}
	if err := Write(&lines, call); err != nil {
		t.Fatal(err)
	}
	lines.WriteString("not JSON")
	var got []events.Entry
	err := Read(&lines, func(entry events.Entry) error {
		got = append(got, entry)
		return nil
	})
	if err != nil || !slices.Equal(got, []events.Entry{call, {Kind: events.EntryText, Text: "not JSON"}}) || Call(call) != "make test" {
		t.Errorf("got %.200v, %v", got, err)
	}
}
