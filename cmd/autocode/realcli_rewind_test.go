//go:build realcli

package main_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
)

func realCLIThreeTurns() map[string][]realCLIStep {
	script := map[string][]realCLIStep{"turn#4": {{Say: "Fourth answer."}}, "turn#5": {{Say: "Fifth answer."}}}
	for i, word := range []string{"first", "second", "third"} {
		script[fmt.Sprintf("turn#%d", i+1)] = []realCLIStep{{Shell: "touch " + word + ".txt"}, {Say: "The " + word + " answer."}}
	}
	return script
}

type realCLIContinuation struct {
	Conversation, Continue string
	Why                    string `json:"hand_over_reason"`
}

// paste runs the command that AutoCode printed, with the flags that leave out the full-screen interface.
func (s realCLISession) paste(turn int, args ...string) (next realCLIContinuation) {
	s.Helper()
	if s.ask(&next, args...); next.Conversation == "" {
		s.Fatalf("autocode %v gave no conversation: %+v", args, next)
	}
	flags, _ := s.flags()
	s.sh(fmt.Sprintf("cd /; { %s; } <<'END'\n%s\nEND", strings.Replace(next.Continue, "&& "+s.cli, "&& "+s.cli+" "+flags, 1), realCLIPrompt(turn)))
	return next
}

// wantHistory checks which of the three turns the first request of a later one came with: prompt, call and answer.
func (s realCLISession) wantHistory(requests []realCLIRequest, dispatch string, turns int) {
	s.Helper()
	at := slices.IndexFunc(requests, func(request realCLIRequest) bool { return request.Dispatch == dispatch })
	if at < 0 {
		s.Fatalf("the model was never asked for %s", dispatch)
	}
	for i, word := range []string{"first", "second", "third"} {
		for _, text := range []string{realCLIPrompt(i + 1), "touch " + word, "The " + word + " answer."} {
			if got := strings.Contains(requests[at].Body, text); got != (i < turns) {
				s.Errorf("%s should know %d turns, but that it has %q is %t", dispatch, turns, text, got)
			}
		}
	}
}

func TestRealRewind(t *testing.T) {
	t.Parallel()
	for _, cli := range realCLIs {
		t.Run(cli, func(t *testing.T) {
			s := realCLIRecord(t, cli, realCLIThreeTurns())
			realCLIAutocode(t, s.project, s.model.Env, 0, "enable", "--agent", cli, "--skill")
			for turn := range 3 {
				s.finish(turn + 1)
			}
			s.write("mine.txt", "mine\n")
			turns := s.turns(3)
			rewound := s.paste(4, "rewind", turns[1].Position, "--yes")
			s.wantFiles("first.txt mine.txt")
			// The new conversation is a session of its own, which counts nothing of the old one.
			s.checkMessages(s.turns(5)[4], 1, "Fourth answer.")
			original := s.paste(5, "resume", turns[0].RunDir)

			requests := s.model.stop(t)
			s.wantHistory(requests, "turn#4", 1)
			s.wantHistory(requests, "turn#5", 3)
			if !strings.Contains(requests[0].Body, "find the call that broke a command") && cli != "opencode" { // Its test settings turn skills off.
				t.Error("the model was not told of the skill")
			}
			for _, turn := range s.turns(6) {
				_, shown := realCLIAutocode(t, s.project, s.model.Env, 0, "journal", "show", turn.RunDir, realCLIAt(turn.Position))
				if strings.Contains(string(shown), rewound.Conversation) || strings.Contains(string(shown), original.Conversation) {
					t.Errorf("%s holds an id of the agent's: %s", turn.Position, shown)
				}
			}
		})
	}
}

// A fork's prompt quotes the person's messages, so only the earlier call shows that the conversation went on.
func TestRealForkOfASession(t *testing.T) {
	t.Parallel()
	for cli, want := range map[string]string{"claude": "touch first", "codex": "touch first", "gemini": "# Hand-over note"} {
		t.Run(cli, func(t *testing.T) {
			script := realCLIThreeTurns()
			script["turn#2"] = append(script["turn#2"], realCLIStep{Report: `{"answer":"Forked."}`})
			s := realCLIRecord(t, cli, script)
			s.finish(1)
			s.finish(2)
			fork, _ := realCLIAutocode(t, s.project, s.model.Env, 0, "fork", "--before", "turn#2", "--model", s.model.Model)
			requests := s.model.stop(t)
			if body := requests[len(requests)-1].Body; !strings.Contains(body, want) || !strings.Contains(body, "The first answer.") || strings.Contains(body, "The second answer.") {
				t.Errorf("the fork's request lacks %q or the first turn, or has the second", want)
			}
			var shown struct {
				Event struct{ Data events.Activity }
			}
			if s.ask(&shown, "journal", "show", fork.RunDir, "turn#2"); shown.Event.Data.Usage.OutputTokens != 20 {
				t.Errorf("the fork's one reply used %#v", shown.Event.Data.Usage)
			}
		})
	}
}
