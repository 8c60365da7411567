package agent

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/engine/internal/agent/modeltest"
	"github.com/autocode/autocode/events"
)

var update = flag.Bool("update", false, "rewrite the expected transcripts")

// parse reads a stream as if its program had exited 0, so that only the stream can fail it.
func parse(name string, session Session, stream string) (Result, []events.Entry) {
	var entries []events.Entry
	var broken error
	descriptor, builtin := Named(name)
	if !builtin {
		descriptor = Command(name)
	}
	d := descriptor.Begin(
		Request{Session: session, Env: []string{"CODEX_HOME=" + os.DevNull}},
		Observer{Entry: func(entry events.Entry) { entries = append(entries, entry) }},
		func(err error) { broken = err })
	for line := range strings.Lines(stream) {
		d.take([]byte(strings.TrimSuffix(line, "\n")))
	}
	return d.Conclude(Exit{}, broken), entries
}

// captured returns what the real CLI printed against the scripted model.
func captured(t testing.TB, cli, name string) string {
	t.Helper()
	stream, err := os.ReadFile(filepath.Join("testdata", cli, name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return string(stream)
}

func TestCapturedStreams(t *testing.T) {
	outcomes := map[events.Outcome][]string{
		events.OutcomeOK:      {"build", "resume", "mcp", "refused", "fenced", "recovered"},
		events.OutcomeInvalid: {"prose"},
		events.OutcomeFailed:  {"silent", "truncated", "cut", "unauthorized", "rejected"},
	}
	for _, cli := range Providers() {
		t.Run(cli, func(t *testing.T) {
			var got strings.Builder
			for _, outcome := range []events.Outcome{events.OutcomeOK, events.OutcomeInvalid, events.OutcomeFailed} {
				for _, name := range outcomes[outcome] {
					if cli == "gemini" && name == "truncated" { // Its stream does not tell.
						continue
					}
					result, entries := parse(cli, Session{}, captured(t, cli, name))
					if result.Outcome != outcome {
						t.Errorf("%s: got %s (%s), want %s", name, result.Outcome, result.Reason, outcome)
					}
					if id := result.Session.ID; id == "" || strings.Contains(modeltest.Describe(entries)+result.Reason, id) {
						t.Errorf("%s: the session id %q is missing, or was not replaced", name, id)
					}
					shortened := regexp.MustCompile(`(?m)^(.{160}).+$`).ReplaceAllString(modeltest.Describe(entries), "$1...")
					fmt.Fprintf(&got, "== %s\n%s=> %s, %s: %s%s\n", name, shortened, result.Outcome, result.Usage, result.Report, result.Reason)
				}
			}
			path := filepath.Join("testdata", cli, "expected.txt")
			if *update {
				if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, _ := os.ReadFile(path)
			if diff := cmp.Diff(string(want), got.String()); diff != "" {
				t.Errorf("(-want +got; -update rewrites %s)\n%s", path, diff)
			}
		})
	}
}

func TestUsageIsPerDispatch(t *testing.T) {
	for _, cli := range Providers() {
		first, _ := parse(cli, Session{}, captured(t, cli, "build"))
		second, _ := parse(cli, first.Session, captured(t, cli, "resume"))
		// The scripted model gave four replies and then two, each of 70, 30 and 20 tokens.
		if want := (events.Usage{InputTokens: 140, CachedTokens: 60, OutputTokens: 40, CostUSD: second.Usage.CostUSD}); second.Usage != want {
			t.Errorf("%s: the second dispatch used %#v", cli, second.Usage)
		}
		if fmt.Sprintf("%.8f", first.Usage.CostUSD) != fmt.Sprintf("%.8f", 2*second.Usage.CostUSD) || second.Session.Totals.Tokens() != 720 {
			t.Errorf("%s: %v and %v make %v", cli, first.Usage, second.Usage, second.Session.Totals)
		}
	}
}

func TestANewSessionInPlaceOfTheOldIsNoticed(t *testing.T) {
	for _, cli := range Providers() {
		fresh, _ := parse(cli, Session{}, captured(t, cli, "build"))
		old := Session{ID: "an-earlier-session", Totals: events.Usage{InputTokens: 1, CostUSD: 1e-6}}
		result, entries := parse(cli, old, captured(t, cli, "build"))
		if result.Session != fresh.Session || result.Usage != fresh.Usage || !strings.Contains(entries[0].Text, "not continued") {
			t.Errorf("%s: got %+v after %q", cli, result, entries[0].Text)
		}
	}
}

func TestNoBeginningOfAStreamIsAFinish(t *testing.T) {
	for _, cli := range Providers() {
		stream := strings.TrimSpace(captured(t, cli, "build"))
		for end := len(stream) - 1; end >= 0; end-- {
			if stream[end] != '\n' && end != len(stream)-1 {
				continue
			}
			if result, _ := parse(cli, Session{}, stream[:end]); result.Outcome != events.OutcomeFailed {
				t.Errorf("%s: the first %d bytes are %s", cli, end, result.Outcome)
			}
		}
	}
}

func TestUnknownLinesAreKept(t *testing.T) {
	noise := []string{`{"type":"future.event"}`, `{"type":7}`, "[1]", "null", "\x00\xff not JSON"}
	for _, cli := range Providers() {
		lines := strings.Join(noise, "\n") + "\n"
		result, entries := parse(cli, Session{}, lines+captured(t, cli, "build")+lines)
		for _, line := range noise {
			if result.Outcome != events.OutcomeOK || strings.Count(modeltest.Describe(entries), "text: "+line+"\n") != 2 {
				t.Errorf("%s: %q made it %s, or was lost", cli, line, result.Outcome)
			}
		}
	}
}

func TestCodexWithoutItsSandbox(t *testing.T) {
	result, _ := parse("codex", Session{}, captured(t, "codex", "no-sandbox"))
	if result.Outcome != events.OutcomeFailed || !strings.Contains(result.Reason, "user namespaces") {
		t.Errorf("got %s: %s", result.Outcome, result.Reason)
	}
	// A project may well run a bwrap of its own.
	result, _ = parse("codex", Session{}, captured(t, "codex", "no-sandbox")+captured(t, "codex", "build"))
	if result.Outcome != events.OutcomeOK {
		t.Errorf("with commands that worked, got %s: %s", result.Outcome, result.Reason)
	}
}

func TestACommandThatNeverEndedHasNoExitCode(t *testing.T) {
	for cli, start := range map[string]string{"codex": `"in_progress"`, "claude": `"tool_use"`} {
		stream := captured(t, cli, "resume")
		end := strings.Index(stream, start)
		_, entries := parse(cli, Session{}, stream[:end+strings.Index(stream[end:], "\n")])
		if got := modeltest.Describe(entries); got != "$ basename $PWD (-)\n" {
			t.Errorf("%s: got %q", cli, got)
		}
	}
}

func TestClaudeKeepsItsLastStructuredOutput(t *testing.T) {
	late := `{"type":"result","subtype":"success","is_error":false,"result":"The task in the background has ended."}`
	if result, _ := parse("claude", Session{}, captured(t, "claude", "build")+late); string(result.Report) != `{"summary":"Built."}` {
		t.Errorf("got %+v", result)
	}
}

func FuzzStream(f *testing.F) {
	names := append(Providers(), "mine")
	for i, cli := range Providers() {
		for _, name := range []string{"resume", "unauthorized"} {
			f.Add(uint8(i), captured(f, cli, name))
		}
	}
	f.Add(uint8(len(names)-1), `{"type":"session","id":"abcdefgh12345678"}`+"\n"+`{"type":"report","report":{"summary":"abcdefgh12345678"}}`)
	f.Fuzz(func(t *testing.T, which uint8, stream string) {
		result, entries := parse(names[int(which)%len(names)], Session{}, stream)
		if ok := result.Outcome == events.OutcomeOK; ok != isObject(string(result.Report)) || ok != (result.Reason == "") {
			t.Errorf("got %+v", result)
		}
		if u := result.Usage; len(result.Reason) > 10*reasonLimit || min(u.InputTokens, u.CachedTokens, u.OutputTokens) < 0 || u.CostUSD < 0 {
			t.Errorf("got %+v", result)
		}
		if _, err := events.Marshal([]any{entries, result.Session}); err != nil {
			t.Error(err)
		}
	})
}
