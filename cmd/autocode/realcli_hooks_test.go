//go:build realcli

package main_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// realCLIEnable makes a repository in which the CLI is recorded, and does what `enable` advises.
func realCLIEnable(t *testing.T, cli string, model *realCLIModel, project string) {
	if output, err := exec.Command("git", "init", "-q", project).CombinedOutput(); err != nil {
		t.Fatalf("git init: %v: %s", err, output)
	}
	realCLIAutocode(t, project, model.Env, 0, "enable", "--agent", cli)
	if cli == "codex" {
		realCLITrustCodexHooks(t, model)
	}
}

// realCLITrustCodexHooks saves what Codex saves when a person trusts its hooks: the hash that it gives for each.
func realCLITrustCodexHooks(t *testing.T, model *realCLIModel) {
	cmd := exec.CommandContext(t.Context(), "codex", "app-server")
	cmd.Dir, cmd.Env = model.home, model.Env
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		input.Close()
		_, _ = io.Copy(io.Discard, output)
		_ = cmd.Wait()
	}()
	fmt.Fprintln(input, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(input, `{"id":2,"method":"hooks/list","params":{}}`)
	var reply struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks            []struct{ Key, CurrentHash string }
				Warnings, Errors []any
			}
		}
	}
	for replies := json.NewDecoder(output); reply.ID != 2; {
		if err := replies.Decode(&reply); err != nil {
			t.Fatalf("Codex did not list its hooks: %v", err)
		}
	}
	if data := reply.Result.Data; len(data) != 1 || len(data[0].Hooks) == 0 || len(data[0].Warnings)+len(data[0].Errors) > 0 {
		t.Fatalf("Codex did not accept the hooks as they are: %+v", data)
	}
	path := filepath.Join(model.home, ".codex", "config.toml")
	settings, _ := os.ReadFile(path)
	for _, hook := range reply.Result.Data[0].Hooks {
		settings = fmt.Appendf(settings, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	if err := os.WriteFile(path, settings, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRealDoctorKnowsWhenHooksAreOff(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, cli, script string }{
		{"claude", "claude", `mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.local.json`},
		{"comment", "claude", `sed -i '1a // mine' ~/.claude/settings.json`},
		{"codex", "codex", `sed -i 's/^features = {/& hooks = false,/' ~/.codex/config.toml`},
		{"codex one by one", "codex", `sed -i '/^trusted_hash/a enabled = false' ~/.codex/config.toml`},
		{"gemini one by one", "gemini", `node -e 'f = process.argv[1]; s = require(f); s.hooksConfig = {disabled: [s.hooks.BeforeAgent[0].hooks[0].command]}; fs.writeFileSync(f, JSON.stringify(s))' ~/.gemini/settings.json`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := realCLIRecord(t, c.cli, map[string][]realCLIStep{"turn#1": {{Say: "Recorded."}}, "turn#2": {{Say: "Not recorded."}}})
			s.finish(1)
			s.sh(c.script)
			s.finish(2)
			s.checkTurn(s.turns(1)[0], "Recorded.", "")
			// With only Git on PATH, doctor starts no CLI.
			if _, said := realCLIAutocode(t, s.project, append(s.model.Env, "PATH=/usr/bin:/bin"), 1, "doctor"); !regexp.MustCompile("no hook runs until you|hook is turned off").Match(said) {
				t.Errorf("doctor said %s", said)
			}
		})
	}
}

// realCLICheckCallsAreListedOnce checks the builds of realCLIScript. The hooks and the stream both told of each call,
// but only a hook's step is exact. The hooks must not have begun a session beside the run.
func realCLICheckCallsAreListedOnce(t *testing.T, project string, env []string, runDir string) {
	var log struct{ Turns []realCLITurn }
	if _, output := realCLIAutocode(t, project, env, 0, "log"); json.Unmarshal(output, &log) != nil {
		t.Fatalf("autocode log printed %s", output)
	}
	var got []string
	for _, turn := range slices.Backward(log.Turns) {
		if turn.RunDir != runDir {
			t.Errorf("%s is not of the run", turn.Position)
		}
		for _, call := range turn.Calls {
			if !strings.HasPrefix(call.Label, "StructuredOutput") { // Claude Code gives its report through this tool.
				got = append(got, fmt.Sprintf("%s %.12s %v %t", realCLIAt(call.Position), call.Label, call.Paths, call.Exact))
			}
		}
	}
	want := []string{"build#1.1 echo goodbye [greeting.txt] true", "build#1.2 od -An -N8 - [random.txt] true", "build#2.1 echo hello > [greeting.txt] true"}
	if !slices.Equal(got, want) {
		t.Errorf("the run lists the calls %q, want %q", got, want)
	}
}
