//go:build realcli

package provider

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/agent/modeltest"
	"github.com/autocode/autocode/events"
)

func TestRealCodexHidesACommand(t *testing.T) {
	eachOf(t, []string{"codex", codeMode}, func(r *rig) {
		const hidden = "echo 'Permission denied'; exit 1"
		r.serve(modeltest.Script{"build#1": {{Shell: hidden}, {Shell: "exit 2"}, built}, "build#2": {built}})
		first, entries := r.run(events.StageBuild, 1, Session{}, "")
		if got := modeltest.Describe(entries); strings.Count(got, "$ "+hidden+" (1) Permission denied") != 1 || strings.Count(got, "$ exit 2 (2)") != 1 {
			r.Error("each command should be in the transcript once")
		}
		if inScript := strings.Contains(r.lastRequest().Body, "text(await tools.exec_command({\\\"cmd"); inScript != (r.model == "") {
			r.Errorf("the model %q called from a script: %t", first.Model, inScript)
		}
		if _, entries := r.run(events.StageBuild, 2, first.Session, ""); strings.Contains(modeltest.Describe(entries), hidden) {
			r.Error("a command of the dispatch before is in the transcript")
		}
	})
}

func TestRealCodexBuilderHasItsTools(t *testing.T) {
	r := newRig(t, codeMode)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	work := fmt.Sprintf(`for try in own-tool 'touch ~/.cache/go-build/a' 'touch ~/.profile' 'true >/dev/tcp/127.0.0.1/%d'; do
		eval "$try" 2>/dev/null && printf y || printf n; done >did`, listener.Addr().(*net.TCPAddr).Port)
	r.serve(modeltest.Script{"build#1": {{Shell: work}, built}, "build#2": {{Shell: work}, built}})
	r.write(r.workspace+"/go.mod", "module example\n")
	r.write(r.home+"/bin/own-tool", "#!/bin/sh\n")
	r.write(r.home+"/.profile", "PATH=/usr/bin:/bin\n")
	r.env = append(r.env, "PATH="+r.home+"/bin:/usr/bin:/bin")
	// The rig's home is in the temporary folder, which the sandbox would leave writable.
	r.write(r.home+"/.codex/config.toml", "[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n")
	for i, want := range []string{"yynn", "yyny"} {
		r.run(events.StageBuild, i+1, Session{}, "")
		if did, _ := os.ReadFile(r.dir + "/did"); string(did) != want {
			t.Errorf("with the network %t, the tool, the cache, the home folder and the network gave %q, want %q", i == 1, did, want)
		}
		r.limits.Network = new(true)
	}
}

func TestRealSubagentsAreRecorded(t *testing.T) {
	eachOf(t, []string{"opencode", "gemini", "codex"}, func(r *rig) {
		// Twice the output, as OpenCode exports it, is more than a pipe holds.
		const command = "seq 6500; exit 2"
		script := modeltest.Script{"build#1": {{Delegate: "helper#1"}, built}, "helper#1": {{Shell: command}, {Say: "Done."}}}
		switch r.cli {
		case "gemini":
			script["helper#1"][1] = modeltest.Step{Tool: "complete_task", Input: `{"result":{"response":"Done."}}`}
		case "codex":
			script["build#1"] = []modeltest.Step{{Delegate: "helper#1", Namespace: "multi_agent_v1"}, {Shell: "until [ -e ended ]; do sleep 0.1; done; sleep 1"}, built}
			script["helper#1"] = []modeltest.Step{{Shell: command}, {Shell: "touch ended"}, {Say: "Done."}}
		}
		r.serve(script)
		result, entries := r.run(events.StageBuild, 1, Session{}, "")
		if r.want(result, events.OutcomeOK, ""); strings.Count(modeltest.Describe(entries), "$ "+command+" (2)") != 1 {
			r.Error("the subagent's command should be in the transcript once")
		}
		// Codex's subagent works beside its parent, so its last reply may come too late.
		if replies := int(result.Usage.OutputTokens / modeltest.OutputTokens); replies < len(script["build#1"])+2 || replies > len(r.server.Requests()) {
			r.Errorf("the usage counts %d replies of %d", replies, len(r.server.Requests()))
		}
	})
}

func TestRealRateLimit(t *testing.T) {
	eachOf(t, []string{"opencode", "codex", "claude"}, func(r *rig) {
		r.serve(modeltest.Script{"build#1": {{Shell: "true"}, {Status: 429, RetryAfter: time.Hour}}})
		r.limits.Patience = 100 * time.Millisecond
		result, _ := r.run(events.StageBuild, 1, Session{}, "")
		if r.want(result, events.OutcomeFailed, "429"); result.Cause != events.PauseRateLimit || result.Usage.InputTokens != modeltest.InputTokens {
			r.Errorf("the cause is %q, after %#v", result.Cause, result.Usage)
		}
	})
}

func TestRealClaudeKeepsToItsBudget(t *testing.T) {
	r := newRig(t, "claude")
	r.serve(modeltest.Script{"build#1": {{Shell: "true"}, {Shell: "true"}, built}, "build#2": {{Shell: "true"}, built}, "build#3": {{Shell: "true"}}})
	first, _ := r.run(events.StageBuild, 1, Session{}, "")
	r.limits.Budget = first.Usage.CostUSD
	second, _ := r.run(events.StageBuild, 2, first.Session, "")
	r.want(second, events.OutcomeOK, "") // What the session cost before does not count.
	third, _ := r.run(events.StageBuild, 3, second.Session, "")
	if r.want(third, events.OutcomeFailed, "cost cap"); third.Cause != events.PauseCost || third.Usage.CostUSD > 1.5*r.limits.Budget {
		t.Errorf("the cause is %q, after %v of %v", third.Cause, third.Usage, r.limits.Budget)
	}
}

func TestRealClaudeThinksAndLeavesNothingInTheBackground(t *testing.T) {
	r := newRig(t, "claude")
	r.serve(modeltest.Script{"build#1": {{Think: "A server first.", Tool: "Bash", Input: `{"command":"sleep 3000","run_in_background":true}`}, built}})
	result, entries := r.run(events.StageBuild, 1, Session{}, "")
	r.want(result, events.OutcomeOK, "")
	if got := modeltest.Describe(entries); !strings.HasPrefix(got, "text: Thinking: A server first.\n") || strings.Contains(got, "text: {") {
		t.Error("the thought is missing, or an event was kept as JSON")
	}
}

func TestRealClaudeGivesUpOnAReport(t *testing.T) {
	r := newRig(t, "claude")
	r.serve(modeltest.Script{"build#1": {{Report: `{"other":1}`}}})
	result, _ := r.run(events.StageBuild, 1, Session{}, "")
	r.want(result, events.OutcomeInvalid, "summary")
}

func TestRealClaudeReadsAllButCredentials(t *testing.T) {
	r := newRig(t, "claude")
	r.write(r.root+"/library/file", "text of a library\n")
	r.write(r.home+"/.aws/credentials", "text of a key\n")
	r.write(r.home+"/.claude/.credentials.json", `{"note":"text of a key"}`)
	search := modeltest.Step{Tool: "Grep", Input: fmt.Sprintf(`{"pattern":"text of a (library|key)","path":%q,"output_mode":"content"}`, r.root)}
	r.serve(modeltest.Script{"answer_question#1": {{Read: r.home + "/.aws/credentials"}, {Read: r.home + "/.claude/.credentials.json"}, search, answered}})
	r.run(events.StageAnswerQuestion, 1, Session{}, "")
	if body := r.lastRequest().Body; !strings.Contains(body, "text of a library") || strings.Contains(body, "text of a key") {
		t.Error("the library was not read, or a key was")
	}
}
