package repl

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/autocode/autocode/cmd/autocode/internal/demo"
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// FuzzDebugLines types any lines at a debugger on the demo, but for those that would run a command.
// Under --json each gets one reply that names a real point, and for people nothing raw reaches the terminal.
func FuzzDebugLines(f *testing.F) {
	for _, script := range []string{
		"step 3\nstepi\nback\nbi 2\ndiff\nhelp\nquit",
		"goto build#1.3\np state\np request\np event\np plan\np prompt\np report\ng end\nd",
		"break path *.go\nb stage build\nb fail\nbreaks\nc\ndelete 1\nrc",
		"s 9223372036854775807\nback -1\ngoto build#1.\nb path [\n\uFEFF# note\n\x1b[2J\nb path \xff\x07",
	} {
		f.Add(script, true)
		f.Add(script, false)
	}
	history, err := engine.OpenHistoryFS(demo.Recording())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { history.Close() })
	debugger, err := engine.Debug(f.Context(), history, engine.Supplies{}, engine.Host{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { debugger.Close() })
	screen := filepath.Join(f.TempDir(), "screen")

	f.Fuzz(func(t *testing.T, script string, asJSON bool) {
		s := &Prompt{History: history, Debugger: debugger}
		for _, breakpoint := range debugger.Breakpoints() {
			if err := debugger.Delete(breakpoint.ID); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := debugger.Goto(t.Context(), "1"); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(script, "\n") {
			s.complete(line)
			verb, _, err := parseLine(line)
			if verb != nil && (verb.name == "!" || verb.name == "checks") {
				continue
			}
			printed := debugPerform(t, s, screen, line, asJSON)
			raw := func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }
			switch {
			case verb == nil && err == nil:
				if len(printed) > 0 {
					t.Fatalf("the blank line %q printed %q", line, printed)
				}
			case asJSON:
				debugCheckReply(t, s, printed)
			case !utf8.Valid(printed) || bytes.ContainsFunc(printed, raw):
				t.Fatalf("%q printed %q", line, printed)
			}
		}
	})
}

func debugPerform(t *testing.T, s *Prompt, screen, line string, asJSON bool) []byte {
	file, err := os.Create(screen)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s.Terminal, s.JSON = term.New(file, file, file), asJSON
	s.perform(t.Context(), line)
	printed, err := os.ReadFile(screen)
	if err != nil {
		t.Fatal(err)
	}
	return printed
}

func debugCheckReply(t *testing.T, s *Prompt, printed []byte) {
	var got struct {
		Seq, Tool int
		Dispatch  events.DispatchID
		Source    events.Digest
		Workspace string
	}
	if err := json.Unmarshal(printed, &got); err != nil || bytes.Count(printed, []byte{'\n'}) != 1 {
		t.Fatalf("the reply is not one line of JSON (%v): %q", err, printed)
	}
	point, err := s.History.Locate(engine.Point{Seq: got.Seq, Tool: got.Tool, Dispatch: got.Dispatch}.String())
	if err != nil || point.Source != got.Source || got.Workspace != s.Debugger.Workspace() {
		t.Fatalf("the reply names no point of the history (%v): %s", err, printed)
	}
}
