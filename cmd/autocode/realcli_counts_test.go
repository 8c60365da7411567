//go:build realcli

package main_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// wantReplies checks the tokens of each turn, as a number of the scripted model's replies, and returns the turns.
func (s realCLISession) wantReplies(want ...int64) []realCLITurn {
	s.Helper()
	turns := s.turns(len(want))
	for i, turn := range turns {
		if turn.Usage.OutputTokens != 20*want[i] {
			s.Errorf("%s used %#v, want %d replies", turn.Position, turn.Usage, want[i])
		}
	}
	return turns
}

// addClaudeHook gives the project a hook of the user's own.
func (s realCLISession) addClaudeHook(event, command string) {
	s.sh("mkdir -p .claude")
	s.write(".claude/settings.json", fmt.Sprintf(`{"hooks": {%q: [{"hooks": [{"type": "command", "command": %q}]}]}}`, event, command))
}

// checkOwnFork gives a sixth turn to a fork that the CLI makes, if it can, with a copy of its parent's replies.
func (s realCLISession) checkOwnFork() {
	if flag := map[string]string{"claude": "--fork-session", "opencode": "--fork", "qwen": "--fork-session"}[s.cli]; flag != "" {
		s.finish(6, flag)
		s.checkMessages(s.turns(7)[6], 1, "Sixth answer.")
	}
}

func TestRealRefusedStop(t *testing.T) {
	s := realCLIRecord(t, "claude", map[string][]realCLIStep{"turn#1": {{Say: "Too early."}, {Say: "Final."}}})
	s.addClaudeHook("Stop", `grep -q '"stop_hook_active":true' || { echo Go on >&2; exit 2; }`)
	s.finish(1)
	s.checkTurn(s.wantReplies(2)[0], "Final.", "")
}

func TestRealSubagentInTheBackground(t *testing.T) {
	s := realCLIRecord(t, "claude", map[string][]realCLIStep{
		"turn#1":   {{Tool: "Agent", Input: `{"description":"survey","prompt":"Do the scripted subtask helper#1","run_in_background":true}`}, {Say: "Started."}, {Say: "It is done."}},
		"helper#1": {{Shell: "sleep 2"}, {Shell: "touch survey.txt"}, {Say: "Helped."}},
	})
	s.finish(1)
	s.checkTurn(s.wantReplies(int64(len(s.model.stop(t))))[0], "It is done.", "survey.txt")
}

// OpenCode compacts a conversation when its server is asked to, as /compact does.
func TestRealCompaction(t *testing.T) {
	s := realCLIRecord(t, "opencode", map[string][]realCLIStep{"turn#1": {{Say: "Done."}, {Say: "A summary."}}, "": {{Say: "A summary."}}})
	server := exec.CommandContext(t.Context(), "opencode", "serve")
	server.Dir, server.Env = s.project, s.model.Env
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	var address string
	for lines := bufio.NewScanner(output); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	var session struct{ ID string }
	post := func(path, body string, answer any) {
		response, err := http.Post(address+path, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if err := json.NewDecoder(response.Body).Decode(answer); err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s, %v", path, response.Status, err)
		}
	}
	const model = `{"providerID":"scripted","modelID":"scripted-model"}`
	post("/session", `{"title":"session"}`, &session)
	post("/session/"+session.ID+"/message", fmt.Sprintf(`{"model":%s,"parts":[{"type":"text","text":%q}]}`, model, realCLIPrompt(1)), new(any))
	post("/session/"+session.ID+"/summarize", model, new(any))
	// The server answers without waiting for its plugins.
	for deadline := time.Now().Add(time.Minute); s.turns(1)[0].Usage.OutputTokens < 2*20 && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
	s.checkTurn(s.wantReplies(2)[0], "Done.", "")
}
