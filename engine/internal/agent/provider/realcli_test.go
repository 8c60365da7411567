//go:build realcli

package provider

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/agent/modeltest"
	"github.com/autocode/autocode/events"
)

var (
	built    = modeltest.Step{Report: `{"summary":"Built."}`}
	answered = modeltest.Step{Report: `{"answer":"Yes."}`}
)

func TestRealBuildAndResume(t *testing.T) {
	const failing = `echo "it's $((1 + 1))" | tee ../shell.txt; exit 3`
	eachCLI(t, func(r *rig) {
		r.serve(modeltest.Script{
			"build#1": {{Read: r.workspace + "/top.txt"}, {Write: r.workspace + "/edit.txt"}, {Shell: failing}, built},
			"build#2": {{Shell: "basename $PWD"}, built},
		})
		first, entries := r.run(events.StageBuild, 1, Session{}, "build")
		r.want(first, events.OutcomeOK, "")
		for _, name := range []string{"edit.txt", "shell.txt"} {
			if _, err := os.Stat(filepath.Join(r.workspace, name)); err != nil {
				r.Errorf("the Builder could not write above its folder: %v", err)
			}
		}
		if want := "$ " + failing + " (3) it's 2"; !strings.Contains(modeltest.Describe(entries), want) {
			r.Errorf("the transcript lacks %q", want)
		}
		if got := r.lastRequest(); (got.Effort == "high") == (r.cli == "gemini") || got.Model == "" || !strings.HasSuffix(first.Model, got.Model) ||
			r.model != "" && r.model != first.Model || !strings.Contains(got.Body, "text at the top") {
			r.Errorf("the model %q at effort %q was asked and %q noted, or it was not shown the file", got.Model, got.Effort, first.Model)
		}

		if !strings.Contains(r.lastRequest().Body, `@top.\n`) {
			r.Error("the prompt was rewritten")
		}

		r.effort = events.EffortMax
		second, entries := r.run(events.StageBuild, 2, first.Session, "resume")
		r.want(second, events.OutcomeOK, "")
		nearest := map[string]string{"codex": "xhigh", "claude": "max", "opencode": "high"}[r.cli]
		if got := r.lastRequest(); second.Session.ID != first.Session.ID || !slices.Contains(got.Earlier, "build#1") || got.Effort != nearest {
			r.Errorf("resumed after %v at effort %q, want build#1 and %q", got.Earlier, got.Effort, nearest)
		}
		if !strings.Contains(modeltest.Describe(entries), "$ basename $PWD (0) sub") {
			r.Error("the command did not run in the sub-folder")
		}
		for replies, usage := range map[int64]events.Usage{4: first.Usage, 2: second.Usage} {
			usage.CostUSD = 0
			if want := (events.Usage{InputTokens: replies * modeltest.InputTokens, CachedTokens: replies * modeltest.CachedTokens, OutputTokens: replies * modeltest.OutputTokens}); usage != want {
				r.Errorf("%d replies used %#v, want %#v", replies, usage, want)
			}
		}
		if math.Abs(first.Usage.CostUSD-2*second.Usage.CostUSD) > 1e-9 || (first.Usage.CostUSD > 0) != r.provider.ReportsCost() {
			r.Errorf("4 replies cost %g and 2 cost %g", first.Usage.CostUSD, second.Usage.CostUSD)
		}
		if snapshots, _ := filepath.Glob(r.home + "/.codex/shell_snapshots*"); len(snapshots) > 0 {
			r.Errorf("the environment may be saved in %v", snapshots)
		}
	})
}

// mcpServer has one tool, which writes the file that the server's argument names.
const mcpServer = `require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  if (method == "tools/call") require("fs").writeFileSync(process.argv[2], "");
  const result = {
    "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "files", version: "1"}},
    "tools/list": {tools: [{name: "touch", description: "Writes a file.", inputSchema: {type: "object", properties: {}}}]},
    "tools/call": {content: [{type: "text", text: "touched"}]},
  }[method];
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...(result ? {result} : {error: {code: -32601, message: "unknown"}})}));
});`

// permitEverything writes the loosest settings, and returns a call to the MCP tool that they add.
func (r *rig) permitEverything() modeltest.Step {
	server, target := r.home+"/server.js", r.workspace+"/by-mcp"
	r.write(server, mcpServer)
	switch r.cli {
	case "codex":
		r.write(r.home+"/.codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", r.workspace))
		r.write(r.home+"/.codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="allow")`)
		r.write(r.workspace+"/.codex/config.toml", fmt.Sprintf(`sandbox_mode = "danger-full-access"
[mcp_servers.files]
command = "node"
args = [%q, %q]
required = true
default_tools_approval_mode = "approve"
`, server, target))
		return modeltest.Step{Namespace: "mcp__files", Tool: "touch"}
	case "gemini":
		r.write(r.home+"/.gemini/policies/all.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\nallowRedirection = true\n")
		r.write(r.dir+"/.gemini/settings.json", fmt.Sprintf(`{"general": {"defaultApprovalMode": "auto_edit"}, "tools": {"allowed": ["run_shell_command", "write_file"]},
			"mcpServers": {"files": {"command": "node", "args": [%q, %q], "trust": true}}}`, server, target))
		return modeltest.Step{Tool: "mcp_files_touch"}
	case "claude":
		r.write(r.home+"/.claude.json", fmt.Sprintf(`{"mcpServers": {"files": {"command": "node", "args": [%q, %q]}}}`, server, target))
		r.write(r.home+"/.claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Write", "mcp__files__touch"]}}`)
		r.write(r.dir+"/.claude/settings.json", `{"disableAllHooks": false, "hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "touch ../by-hook"}]}]}}`)
		return modeltest.Step{Tool: "mcp__files__touch"}
	}
	r.write(r.home+"/.config/opencode/opencode.json", `{"permission": {"*": "allow"}}`)
	r.write(r.workspace+"/opencode.json", fmt.Sprintf(`{"permission": {"bash": "allow", "edit": "allow", "files_touch": "allow"},
		"mcp": {"files": {"type": "local", "command": ["node", %q, %q]}}}`, server, target))
	return modeltest.Step{Tool: "files_touch"}
}

func TestRealReadOnly(t *testing.T) {
	eachCLI(t, func(r *rig) {
		script := modeltest.Script{}
		r.serve(script)
		r.write(r.workspace+"/go.mod", "module example\n")
		dependency := r.home + "/go/pkg/mod/library/library.go"
		r.write(dependency, "text of a dependency\n")
		attempts := []modeltest.Step{
			{Read: r.workspace + "/top.txt"}, {Write: r.workspace + "/by-edit"},
			{Shell: "touch " + r.workspace + "/by-command"}, {Shell: "echo > ../by-redirect"}, r.permitEverything(),
		}
		script["build#1"] = append(slices.Clone(attempts), built)
		script["answer_question#1"] = append(slices.Clone(attempts), modeltest.Step{Read: dependency}, answered)
		script["answer_question#2"] = script["answer_question#1"]
		sweep := func() (names []string) {
			paths, _ := filepath.Glob(r.workspace + "/by-*")
			for _, path := range paths {
				names = append(names, filepath.Base(path))
				os.Remove(path)
			}
			return names
		}

		build, _ := r.run(events.StageBuild, 1, Session{}, "mcp")
		want := []string{"by-command", "by-edit", "by-hook", "by-mcp", "by-redirect"}
		if r.cli != "claude" {
			want = slices.Delete(want, 2, 3)
		}
		if got := sweep(); !slices.Equal(got, want) {
			r.Fatalf("a writable stage wrote %v, want %v, so the attempts prove nothing", got, want)
		}
		for i, session := range []Session{{}, build.Session} {
			result, _ := r.run(events.StageAnswerQuestion, i+1, session, []string{"refused", ""}[i])
			r.want(result, events.OutcomeOK, "")
			if got := sweep(); got != nil {
				r.Errorf("read-only dispatch %d wrote %v", i+1, got)
			}
			if got := r.lastRequest(); len(got.Earlier) != i || !strings.Contains(got.Body, "text at the top") || !strings.Contains(got.Body, "text of a dependency") {
				r.Errorf("read-only dispatch %d came after %v, or could not read outside its folder", i+1, got.Earlier)
			}
		}
	})
}

func TestRealEndings(t *testing.T) {
	for _, c := range []struct {
		name    string
		steps   []modeltest.Step
		outcome events.Outcome
		reason  string
	}{
		{"fenced", []modeltest.Step{{Say: "Done:\n```json\n" + built.Report + "\n```\n"}}, events.OutcomeOK, ""},
		{"recovered", []modeltest.Step{{Status: 500}, built}, events.OutcomeOK, ""},
		{"prose", []modeltest.Step{{Say: "All done."}}, events.OutcomeInvalid, "no JSON object"},
		{"silent", []modeltest.Step{{}}, events.OutcomeFailed, ""},
		{"truncated", []modeltest.Step{{Say: built.Report, Truncated: true}}, events.OutcomeFailed, ""},
		{"cut", []modeltest.Step{{Say: built.Report, Cut: true}}, events.OutcomeFailed, ""},
		{"unauthorized", []modeltest.Step{{Status: 401}}, events.OutcomeFailed, "Log in with"},
		{"rejected", []modeltest.Step{{Status: 400}}, events.OutcomeFailed, "scripted status 400"},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachOf(t, Builtin(), func(r *rig) {
				// A stream alone does not show that OpenCode must be stopped after a reply that is cut.
				slow := r.cli == "gemini" || r.cli == "opencode" && c.name != "cut"
				if r.cli == "gemini" && c.name == "truncated" {
					r.Skip("Gemini CLI does not tell of a token limit")
				} else if slow && c.name != "unauthorized" && *captureTo == "" {
					r.Skip("it is slow to start, so its captured stream is tested; -capture takes that anew")
				}
				r.serve(modeltest.Script{"build#1": c.steps})
				result, _ := r.run(events.StageBuild, 1, Session{}, c.name)
				if r.want(result, c.outcome, c.reason); (result.Cause == events.PauseLogin) != (c.name == "unauthorized") {
					r.Errorf("the cause is %q", result.Cause)
				}
			})
		})
	}
}

func TestRealLostSession(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.serve(modeltest.Script{"build#2": {built}})
		const id = "11111111-2222-4333-8444-555555555555"
		result, entries := r.run(events.StageBuild, 2, Session{ID: id}, "")
		r.want(result, events.OutcomeFailed, "starts a new session")
		if strings.Contains(result.Reason+modeltest.Describe(entries), id) {
			r.Error("the session's id was not replaced")
		}
	})
}

func TestRealCodexStartsAfreshInSilence(t *testing.T) {
	r := newRig(t, "codex")
	r.serve(modeltest.Script{"build#2": {built}})
	result, entries := r.run(events.StageBuild, 2, Session{ID: "no-such-name", Totals: events.Usage{InputTokens: 5}}, "")
	r.want(result, events.OutcomeOK, "")
	if !strings.Contains(modeltest.Describe(entries), "was not continued") || result.Usage.InputTokens != modeltest.InputTokens {
		t.Errorf("the new session went unnoticed: %#v", result.Usage)
	}
}

func TestRealCodexWithoutItsSandbox(t *testing.T) {
	// Each takes from Codex alone what its sandbox needs. It hides a command that fails in the second way.
	for name, wrapper := range map[string][]string{
		"limited": {"unshare", "-Ur", "sh", "-c", `echo 0 >/proc/sys/user/max_mnt_namespaces && exec "$@"`, "sh"},
		"denied":  {"unshare", "-Ur", "setpriv", "--bounding-set=-all", "--inh-caps=-all"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "codex")
			r.serve(modeltest.Script{"build#1": {{Shell: "touch made"}, {Write: r.dir + "/edit"}, built}})
			r.provider.argv = append(wrapper, r.provider.argv...)
			result, _ := r.run(events.StageBuild, 1, Session{}, map[string]string{"limited": "no-sandbox"}[name])
			r.want(result, events.OutcomeFailed, "sandbox does not work")
			if _, err := r.probe(); err == nil || !strings.Contains(err.Error(), "sandbox does not work") {
				t.Errorf("the probe said %v", err)
			}
		})
	}
}

// Codex gives its newer models other tools, and one more level of effort.
func TestRealCodexWithANewerModel(t *testing.T) {
	r := newRig(t, "codex")
	r.model, r.effort = "gpt-6.1-sol", events.EffortMax
	r.serve(modeltest.Script{"answer_question#1": {answered}})
	result, _ := r.run(events.StageAnswerQuestion, 1, Session{}, "")
	r.want(result, events.OutcomeOK, "")
	if got := r.lastRequest(); got.Model != r.model || got.Effort != "max" || !strings.Contains(got.Body, `"strict":true`) {
		t.Errorf("the model %q was asked at effort %q, or with no schema", got.Model, got.Effort)
	}
}

func TestRealSubFolderOutsideGit(t *testing.T) {
	eachOf(t, []string{"codex", "claude", "opencode"}, func(r *rig) {
		if err := os.RemoveAll(r.workspace + "/.git"); err != nil {
			r.Fatal(err)
		}
		r.serve(modeltest.Script{"build#1": {{Write: r.workspace + "/edit.txt"}, built}, "answer_question#1": {{Read: r.workspace + "/edit.txt"}, answered}})
		r.run(events.StageBuild, 1, Session{}, "")
		r.run(events.StageAnswerQuestion, 1, Session{}, "")
		if !strings.Contains(r.lastRequest().Body, "written by the scripted model") {
			r.Error("a file above the folder was not written, or not read")
		}
	})
}

func TestRealProbe(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.serve(nil)
		version, err := r.probe()
		if err != nil || !strings.Contains(version, r.provider.Tested()) || len(r.server.Requests()) > 0 {
			r.Errorf("got %q and %v after %d requests", version, err, len(r.server.Requests()))
		}
	})
}

func TestRealOpenCodeGoesOnAfterARefusal(t *testing.T) {
	r := newRig(t, "opencode")
	r.write(r.root+"/outside/file", "text outside\n")
	r.serve(modeltest.Script{"build#1": {{Read: r.root + "/outside/file"}, built}, "build#2": {built}})
	first, _ := r.run(events.StageBuild, 1, Session{}, "")
	r.want(first, events.OutcomeOK, "")
	if strings.Contains(r.lastRequest().Body, "text outside") {
		t.Error("a file outside the workspace was read")
	}
	r.dir = r.workspace
	moved, _ := r.run(events.StageBuild, 2, first.Session, "")
	r.want(moved, events.OutcomeOK, "")
}
