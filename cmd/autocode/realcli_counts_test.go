//go:build realcli

package main_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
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

func TestRealAgentsOwnFork(t *testing.T) {
	t.Parallel()
	for cli, flag := range map[string]string{"claude": "--fork-session", "opencode": "--fork", "qwen": "--fork-session"} {
		t.Run(cli, func(t *testing.T) {
			s := realCLIRecord(t, cli, realCLIThreeTurns())
			s.finish(1)
			s.finish(4, flag)
			s.checkMessages(s.wantReplies(2, 1)[1], 1, "Fourth answer.")
		})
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
	s.finish(1)
	var session realCLIContinuation
	s.ask(&session, "resume")
	const port = "4917" // The network is this test run's own.
	server, _ := s.startCommand(0, "opencode", "serve", "--port", port)
	defer func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	}()
	client, deadline := http.Client{Timeout: time.Minute}, time.Now().Add(2*time.Minute)
	for asked := false; time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if asked && s.turns(1)[0].Usage.OutputTokens > 20 {
			break
		} else if !asked {
			body := strings.NewReader(`{"providerID":"scripted","modelID":"scripted-model"}`)
			if response, err := client.Post("http://127.0.0.1:"+port+"/session/"+session.Conversation+"/summarize", "application/json", body); err == nil {
				asked = response.Body.Close() == nil
			}
		}
	}
	s.checkTurn(s.wantReplies(2)[0], "Done.", "")
}
