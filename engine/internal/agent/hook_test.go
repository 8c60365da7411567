package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/events"
)

func readHook(t *testing.T, name, payload string) Hook {
	t.Helper()
	hook, err := ReadHook(name, []byte(payload))
	if err != nil {
		t.Fatal(err)
	}
	return hook
}

func describeHook(hook Hook) string {
	call := hook.Call
	words := []string{hook.Kind.String() + ":", hook.Prompt, call.Tool, call.Command}
	add := func(present bool, format string, values ...any) {
		if present {
			words = append(words, fmt.Sprintf(format, values...))
		}
	}
	add(call.Paths != nil, "%v", call.Paths)
	add(call.ReadOnly, "(reads)")
	add(call.Delegates, "(delegates)")
	add(call.Failed, "(failed)")
	if call.ExitCode != nil {
		add(true, "(exit %d)", *call.ExitCode)
	}
	add(call.Output != "", "-> %.40q", call.Output)
	add(hook.Answer != "", "%q", hook.Answer)
	add(hook.Transcript.Model != "", "by %s with %+v;", hook.Transcript.Model, hook.Transcript.Usage)
	for _, message := range hook.Transcript.Messages {
		add(true, "said %q at %s", message.Text, message.At.Format("04:05"))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ") + "\n"
}

// Each folder holds what a real CLI sent in three turns against the scripted model,
// of which the second was interrupted, and an extract of its transcripts of the first.
// Cursor's is made up, after its documentation.
func TestCapturedHooks(t *testing.T) {
	for _, each := range All() {
		t.Run(each.Name, func(t *testing.T) {
			source, dir := filepath.Join("testdata", "hooks", each.Name), t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
				t.Fatal(err)
			}
			// A subagent's file that is older than the turn would be passed over.
			if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
				return os.Chtimes(path, time.Time{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
			}); err != nil {
				t.Fatal(err)
			}
			t.Setenv("COPILOT_HOME", filepath.Join(dir, "transcripts"))
			payloads, _ := os.ReadFile(filepath.Join(dir, "payloads.jsonl"))
			var got strings.Builder
			var first Hook
			firstTurn, begun := true, map[string]bool{}
			for payload := range strings.Lines(strings.ReplaceAll(string(payloads), `"/transcripts`, `"`+dir+"/transcripts")) {
				hook := readHook(t, each.Name, payload)
				if first.Session == "" {
					first = hook
				}
				if hook.Session != first.Session || hook.Dir != "/project" || hook.TranscriptPath != "" && hook.TranscriptPath != first.TranscriptPath {
					t.Errorf("%+v is not of the session's own thread", hook)
				}
				if begun[hook.Call.ID] = begun[hook.Call.ID] || hook.Kind == HookCallBegan; hook.Kind == HookCallEnded && !begun[hook.Call.ID] {
					t.Errorf("%+v never began", hook.Call)
				}
				if firstTurn {
					hook.Complete(each.Name, 0)
					firstTurn = hook.Kind != HookTurnEnded
				}
				got.WriteString(describeHook(hook))
			}
			path := filepath.Join(source, "expected.txt")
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

func TestAnOddKeyCostsOnlyItself(t *testing.T) {
	got := readHook(t, "mine", "\uFEFF"+`{"session_id":7,"cwd":"/p","model":{},"tool_use_id":null,"hook_event_name":"PostToolUseFailure",
		"tool_name":"Edit","tool_input":{"command":[],"file_path":"a"},"error":"no match"}`+"\r\n")
	if want := "call ended: Edit a [a] (failed) -> \"no match\"\n"; describeHook(got) != want || got.Dir != "/p" || got.Call.ID == "" {
		t.Errorf("got %+v", got)
	}
	if got := readHook(t, "opencode", `{"hook_event_name":"PostToolUse","tool_name":"bash","exit_code":"killed"}`); got.Call.ExitCode != nil {
		t.Errorf("a word became the exit code %d", *got.Call.ExitCode)
	}
	for _, payload := range []string{"", "[]", "null", "\xff{", `{"cwd":"/p"`} {
		if _, err := ReadHook("claude", []byte(payload)); err == nil {
			t.Errorf("%q was read", payload)
		}
	}
}

func TestADerivedIDFollowsTheInputsMeaning(t *testing.T) {
	id := func(tool, input string) string {
		return readHook(t, "gemini", `{"hook_event_name":"BeforeTool","tool_name":"`+tool+`","tool_input":`+input+`}`).Call.ID
	}
	if one := id("a", `{"x":1,"y":2}`); one != id("a", `{ "y":2, "x":1 }`) || one == id("a", `{"x":1,"y":3}`) || one == id("b", `{"x":1,"y":2}`) {
		t.Error("equal calls differ, or different calls are equal")
	}
}

func TestThePathsOfAPatch(t *testing.T) {
	const patch = `*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: c: d\n+*** Add File: text\n*** Delete File: e\n*** Add File: e\n*** End Patch`
	for name, call := range map[string]string{
		"codex":    `"tool_name":"Bash","tool_input":{"command":"apply_patch <<'E'\n` + patch + `\nE"}`,
		"opencode": `"tool_name":"apply_patch","tool_input":{"patchText":"` + patch + `"}`,
	} {
		if got := readHook(t, name, `{"hook_event_name":"PreToolUse",`+call+`}`).Call.Paths; !reflect.DeepEqual(got, []string{"a b", "c: d", "e"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCodexWaitsForItsSubagentUnderEitherNamespace(t *testing.T) {
	for _, tool := range []string{"multi_agent_v1wait_agent", "collaborationwait_agent"} {
		if got := readHook(t, "codex", `{"hook_event_name":"PreToolUse","tool_name":"`+tool+`"}`).Call; got.Tool != "wait_agent" || !got.Delegates {
			t.Errorf("got %+v", got)
		}
	}
}

func TestGeminisShellResults(t *testing.T) {
	for shown, want := range map[string]string{
		`Output: a\nExit Code: 1\nb\nProcess Group PGID: 9`: `(exit 0) -> "a\nExit Code: 1\nb"`,
		`Output: x\nSignal: 9\nProcess Group PGID: 9`:       `(failed) -> "x"`,
		`Command moved to background (PID: 9).`:             `-> "Command moved to background (PID: 9)."`,
	} {
		hook := readHook(t, "gemini", `{"hook_event_name":"AfterTool","tool_name":"run_shell_command","tool_response":{"llmContent":"`+shown+`"}}`)
		if got := describeHook(hook); got != "call ended: "+want+"\n" {
			t.Errorf("%s: got %s", shown, got)
		}
	}
}

func claudeReply(id, text string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"model":"m","content":[{"type":"text","text":%q}],"usage":{"output_tokens":5}}}`+"\n", id, text)
}

func TestALineThatCannotBeReadCostsOnlyItself(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	got := ReadTranscript("mine", strings.NewReader(`torn"}`+"\n"+claudeReply("1", long)+"\x00\n[]\n"+claudeReply("2", "b")+`{"type":"assi`))
	if diff := cmp.Diff(Transcript{Model: "m", Usage: events.Usage{OutputTokens: 10}, Messages: []Message{{Text: long}, {Text: "b"}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestClaudesLateReplyIsAwaited(t *testing.T) {
	path, earlier := filepath.Join(t.TempDir(), "session.jsonl"), claudeReply("1", "Done.")
	if err := os.WriteFile(path, []byte(earlier), 0o600); err != nil {
		t.Fatal(err)
	}
	late := time.AfterFunc(30*time.Millisecond, func() { _ = os.WriteFile(path, []byte(earlier+claudeReply("2", "Done.")), 0o600) })
	defer late.Stop()
	hook := Hook{Kind: HookTurnEnded, TranscriptPath: path, Answer: "Done."}
	if hook.Complete("claude", int64(len(earlier))); len(hook.Transcript.Messages) != 1 || hook.Transcript.Usage.OutputTokens != 5 {
		t.Errorf("got %+v", hook.Transcript)
	}
}

func TestCopilotsLateReplyIsAwaited(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.jsonl")
	const earlier = `{"type":"hook.end","data":{"hookType":"agentStop"}}` + "\n"
	writeFile(t, path, earlier)
	late := time.AfterFunc(30*time.Millisecond, func() {
		_ = os.WriteFile(path, []byte(earlier+`{"type":"assistant.message","data":{"messageId":"1","content":"Done."}}
{"type":"hook.start","data":{"hookType":"agentStop"}}`), 0o600)
	})
	defer late.Stop()
	hook := Hook{Kind: HookTurnEnded, TranscriptPath: path}
	if hook.Complete("copilot", 0); hook.Transcript.lastMessage() != "Done." {
		t.Errorf("got %+v", hook.Transcript)
	}
}

func TestCopilotsCompactionCounts(t *testing.T) {
	const line = `{"type":"session.compaction_complete","data":{"compactionTokensUsed":{"inputTokens":100,"outputTokens":20,"cacheReadTokens":30}}}`
	if got := ReadTranscript("copilot", strings.NewReader(line)).Usage; got != (events.Usage{InputTokens: 70, CachedTokens: 30, OutputTokens: 20}) {
		t.Errorf("got %+v", got)
	}
}

func claudeReplyAt(id string, second, output int, more string) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":"2026-01-01T00:00:%02dZ","message":{"id":%q,"content":[{"type":"text","text":%[2]q}],"usage":{"output_tokens":%d%s}}}`+"\n", second, id, output, more)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestEachReplyCountsOnce(t *testing.T) {
	dir := t.TempDir()
	path, subagent := filepath.Join(dir, "s.jsonl"), filepath.Join(dir, "s/subagents/agent-x.jsonl")
	hook := Hook{Kind: HookTurnEnded, TranscriptPath: path, Since: time.Date(2026, 1, 1, 0, 0, 5, 0, time.UTC)}
	check := func(offset int, tokens int64, said string) {
		t.Helper()
		hook.Complete("claude", int64(offset))
		if got := hook.Transcript; got.Usage.OutputTokens != tokens || len(got.Messages) != 1 || got.lastMessage() != said {
			t.Errorf("got %+v, want %d tokens and %q", got, tokens, said)
		}
		hook.Since = hook.Transcript.Until
	}
	// A fork's file begins with its parent's replies.
	first := claudeReplyAt("parent", 1, 5000, "") + claudeReplyAt("first", 10, 500, "")
	writeFile(t, path, first)
	writeFile(t, subagent, claudeReplyAt("early", 9, 1, ""))
	check(0, 501, "first")

	// The subagent works on between the turns, compaction writes a reply again, and the new one asks an advisor.
	advised := `,"iterations":[{"type":"message","output_tokens":30},{"type":"advisor_message","output_tokens":600}]`
	writeFile(t, subagent, claudeReplyAt("early", 9, 1, "")+claudeReplyAt("late", 15, 9000, ""))
	writeFile(t, path, first+claudeReplyAt("first", 10, 500, "")+claudeReplyAt("second", 20, 30, advised))
	check(len(first), 9630, "second")
}

func TestCodexMayCallClaudesHook(t *testing.T) {
	if got := readHook(t, "claude", `{"hook_event_name":"Interrupt","transcript_path":"/h/rollout-1.jsonl"}`); got.Agent != "codex" || got.Kind != HookInterrupted {
		t.Errorf("got %+v", got)
	}
}

func TestANamedPipeIsNoTranscript(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []HookKind{HookCallEnded, HookSessionEnded} {
		hook := Hook{Kind: kind, TranscriptPath: path}
		if hook.Complete("codex", 0); !reflect.DeepEqual(hook, Hook{Kind: kind, TranscriptPath: path}) {
			t.Errorf("got %+v", hook)
		}
	}
}

func FuzzHook(f *testing.F) {
	agents := All()
	for i, each := range agents {
		payloads, _ := os.ReadFile(filepath.Join("testdata", "hooks", each.Name, "payloads.jsonl"))
		for payload := range bytes.Lines(payloads) {
			f.Add(uint8(i), payload)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, payload []byte) {
		name := agents[int(which)%len(agents)].Name
		hook, _ := ReadHook(name, payload)
		if isCall := hook.Kind == HookCallBegan || hook.Kind == HookCallEnded; isCall != (hook.Call.ID != "") {
			t.Errorf("got %+v", hook)
		}
		for _, u := range []events.Usage{hook.Transcript.Usage, ReadTranscript(name, bytes.NewReader(payload)).Usage} {
			if min(u.InputTokens, u.CachedTokens, u.OutputTokens) < 0 || u.CostUSD < 0 {
				t.Errorf("got %#v", u)
			}
		}
	})
}
