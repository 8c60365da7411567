package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/agent/modeltest"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/events"
)

const printReport = `echo '{"type":"report","report":{"summary":"line"}}';`

func shellProvider(name, script string) Provider {
	descriptor, builtin := agent.Named(name)
	if !builtin {
		descriptor = agent.Command(name)
	}
	return Provider{agent: descriptor, builtin: builtin, argv: []string{"/bin/sh", "-c", script, name}}
}

func newRequest(t *testing.T, stage events.Stage) Request {
	dir := t.TempDir()
	return Request{
		Stage: stage, Occurrence: 2, Route: events.Route{Model: "m", Effort: events.EffortLow}, Prompt: "Do it.", Schema: []byte(`{}`),
		Workspace: dir, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir},
	}
}

func serve(t *testing.T, provider Provider, request Request) (Result, string) {
	t.Helper()
	var entries []events.Entry
	result, err := provider.Run(t.Context(), request, process.NewTag(), Observer{Entry: func(entry events.Entry) { entries = append(entries, entry) }})
	if err != nil {
		t.Fatal(err)
	}
	return result, modeltest.Describe(entries)
}

func TestCommandProtocol(t *testing.T) {
	request := newRequest(t, events.StageBuild)
	request.Session.ID = "the-old-session"
	result, got := serve(t, shellProvider("mine", `cat
		echo '{"type":"session","id":"the-new-session"}'
		echo '{"type":"message","text":"In the-new-session."}'
		printf '%s\r\n\n' '{"type":"tool","command":"make","exit_code":2,"output":"no rule"}'
		echo '{"type":"usage","input_tokens":3,"cost_usd":0.5,"model":"large"}'
		echo warning >&2
		printf '{"type":"report","report":{"summary":"Done."}}'`), request)
	want := `text: {"stage":"build","occurrence":2,"role":"builder","model":"m","effort":"low","session":"[session]","writable":true,"prompt":"Do it.","schema":{}}
message: In [session].
$ make (2) no rule
text: {"type":"report","report":{"summary":"Done."}}
text: warning
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if string(result.Report) != `{"summary":"Done."}` || result.Model != "large" || result.Session.ID != "the-new-session" || result.Usage != (events.Usage{InputTokens: 3, CostUSD: 0.5}) {
		t.Errorf("got %+v", result)
	}
}

func TestCommandEndings(t *testing.T) {
	xs := func(n int) string { return fmt.Sprintf(`head -c %d /dev/zero | tr '\0' x;`, n) }
	for script, want := range map[string]string{
		`echo '{"summary":"file"}' >"$AUTOCODE_REPORT"`:                                `ok {"summary":"file"}`,
		printReport + `echo '{}' >"$AUTOCODE_REPORT"`:                                  `ok {"summary":"line"}`,
		printReport + `sleep 600 &`:                                                    `ok {"summary":"line"}`,
		`true`:                                                                         "failed mine exited with status 0, but gave no report",
		`echo '{"type":"report","report":null}'`:                                       "failed mine exited with status 0, but gave no report",
		printReport + `printf '{"type":"report","report":{'`:                           "failed mine exited with status 0, but gave no report",
		`mkfifo "$AUTOCODE_REPORT"`:                                                    "failed mine exited with status 0, but gave no report",
		printReport + `echo out of credit >&2; exit 7`:                                 "failed mine exited with status 7: out of credit",
		xs(300_000) + `echo; yes | head -c 300000 >&2; exit 1`:                         "failed mine exited with status 1: ...\ny\ny",
		printReport + `kill -9 $$`:                                                     "failed mine exited with status 137",
		`echo '{"type":"report","report":[{"a":1}]}'`:                                  "invalid the reply holds no JSON object",
		`{ printf '{"a":"';` + xs(events.MaxText) + `echo '"}'; } >"$AUTOCODE_REPORT"`: "invalid the report is larger than the limit of 1 MiB",
	} {
		result, _ := serve(t, shellProvider("mine", script), newRequest(t, events.StageBuild))
		if got := fmt.Sprintf("%s %s%s", result.Outcome, result.Report, result.Reason); !strings.HasPrefix(got, want) || len(got) > 3000 {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestTheLimitOfALine(t *testing.T) {
	for extra, want := range []string{"", "mine failed: it printed a line longer than the limit of 64 MiB"} {
		provider := shellProvider("mine", fmt.Sprintf(`head -c %d /dev/zero; echo;`, events.MaxOutputLine+extra)+printReport)
		result, err := provider.Run(t.Context(), newRequest(t, events.StageBuild), process.NewTag(), Observer{})
		if err != nil || result.Reason != want {
			t.Errorf("%d over the limit: got %q and %v", extra, result.Reason, err)
		}
	}
}

func TestTimeoutAndCancellation(t *testing.T) {
	provider := shellProvider("mine", printReport+`echo '{"type":"session","id":"s"}'; echo ready; sleep 600`)
	request := newRequest(t, events.StageBuild)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := provider.Run(ctx, request, process.NewTag(), Observer{Entry: func(entry events.Entry) {
		if entry.Text == "ready" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || result.Outcome != events.OutcomeFailed || result.Session.ID != "s" {
		t.Errorf("cancelled: got %+v and %v", result, err)
	}
	request.Timeout = 50 * time.Millisecond
	if result, _ := serve(t, provider, request); result.Outcome != events.OutcomeTimeout || result.Report != nil {
		t.Errorf("timed out: got %+v", result)
	}
}

func TestFindAndProbe(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	commands := map[string][]string{"mine": {"missing"}, "empty": {}}
	for name, want := range map[string]string{"codx": "codex, claude, opencode, gemini, empty, mine", "claude": "npm install", "empty": "has no command"} {
		if _, err := Find(name, commands); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	mine, _ := Find("mine", commands)
	if _, err := mine.Probe(t.Context()); err == nil {
		t.Error("a missing command is usable")
	}
	if result, _ := serve(t, mine, newRequest(t, events.StageBuild)); result.Outcome != events.OutcomeFailed || !strings.Contains(result.Reason, "cannot start missing") {
		t.Errorf("got %+v", result)
	}
	if own, err := Find("claude", map[string][]string{"claude": {"wrapper"}}); err != nil || own.builtin || own.Path() != "wrapper" {
		t.Errorf("the user's own provider lost to the built-in of its name: %v", err)
	}
	path := filepath.Join(dir, "claude")
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho 1.2.3 \"$1\"\necho more\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	claude, err := Find("claude", nil)
	if err != nil {
		t.Fatal(err)
	}
	if version, err := claude.Probe(t.Context()); version != "1.2.3 --version" || err != nil || claude.Path() != path {
		t.Errorf("got %q and %v from %s", version, err, claude.Path())
	}
}

func TestOnlyTheBuilderMayWrite(t *testing.T) {
	for cli, access := range map[string][2]string{
		"codex":    {"-s workspace-write", "-s read-only --ignore-rules"},
		"claude":   {"acceptEdits", "dontAsk --tools Read,Grep,Glob --strict-mcp-config"},
		"opencode": {"--agent build", "--agent autocode-reader-"},
		"gemini":   {"--approval-mode yolo", "--approval-mode default --admin-policy"},
	} {
		for _, stage := range events.Stages() {
			request := newRequest(t, stage)
			request.Session.ID = "s"
			_, args := serve(t, shellProvider(cli, `echo "$*"`), request)
			if builds := stage.Writable(); strings.Contains(args, access[0]) != builds || strings.Contains(args, access[1]) == builds {
				t.Errorf("%s, %s: %s", cli, stage, args)
			}
		}
	}
}

func TestAValueNeverBecomesAFlag(t *testing.T) {
	for _, cli := range Builtin() {
		request := newRequest(t, events.StageBuild)
		request.Session.ID = "--last"
		if _, got := serve(t, shellProvider(cli, `echo "ran $*"`), request); strings.Contains(got, "--last") || !strings.Contains(got, "ran ") {
			t.Errorf("%s: %s", cli, got)
		}
		request.Route.Model = "--auto"
		if result, got := serve(t, shellProvider(cli, `echo "ran $*"`), request); strings.Contains(got, "ran ") || !strings.Contains(result.Reason, "as a flag") {
			t.Errorf("%s: %s%s", cli, got, result.Reason)
		}
	}
}

func TestOpenCodeIsStoppedIfItDropsTheReader(t *testing.T) {
	provider := shellProvider("opencode", `echo 'agent not found. Falling back to default agent' >&2; sleep 600`)
	if result, _ := serve(t, provider, newRequest(t, events.StageReviewWork)); !strings.Contains(result.Reason, "was stopped") {
		t.Errorf("got %+v", result)
	}
}

func TestTheCauseOfAFailure(t *testing.T) {
	for complaint, want := range map[string]events.Pause{
		"last status: 429 Too Many Requests":    events.PauseRateLimit,
		"You've hit your weekly limit":          events.PauseRateLimit,
		"Quota exceeded for this API key":       events.PauseRateLimit,
		"Not logged in. Please run /login":      events.PauseLogin,
		"Please set an Auth method":             events.PauseLogin,
		"TypeError at run (file:///a.js:429:7)": "",
	} {
		for _, name := range []string{"claude", "mine"} {
			if result, _ := serve(t, shellProvider(name, fmt.Sprintf("echo %q >&2; exit 1", complaint)), newRequest(t, events.StageBuild)); result.Cause != want {
				t.Errorf("%s, %s: got %q, want %q", name, complaint, result.Cause, want)
			}
		}
	}
}

func TestABudgetStopsWorkButKeepsAFinish(t *testing.T) {
	const spend = `echo '{"type":"usage","cost_usd":2}';`
	request := newRequest(t, events.StageBuild)
	request.Budget = 1
	if result, _ := serve(t, shellProvider("mine", spend+printReport), request); result.Outcome != events.OutcomeOK {
		t.Errorf("a finish over the budget: got %+v", result)
	}
	result, _ := serve(t, shellProvider("mine", spend+`echo '{"type":"tool","command":"make"}'; sleep 600`), request)
	if result.Outcome != events.OutcomeFailed || result.Cause != events.PauseCost || result.Usage.CostUSD != 2 {
		t.Errorf("work over the budget: got %+v", result)
	}
}
