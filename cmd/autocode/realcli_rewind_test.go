//go:build realcli

package main_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
)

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

// rewindAndResume goes back to before the second of three turns for a fourth, and gives the original a fifth.
func (s realCLISession) rewindAndResume(second realCLITurn) {
	rewound := s.paste(4, "rewind", second.Position, "--yes")
	s.wantFiles("a.txt b.txt c.txt edit.txt failed.txt helper.txt mine.txt")
	if got := s.sh("cat edit.txt mine.txt"); got != realCLIWritten+"second" {
		s.Errorf("the rewind left %q", got)
	}
	// The new conversation is a session of its own, which counts nothing of the old one.
	s.checkMessages(s.turns(5)[4], 1, "Fourth answer.")
	original := s.paste(5, "resume", second.RunDir)
	for _, turn := range s.turns(6) {
		_, shown := realCLIAutocode(s.T, s.project, s.model.Env, 0, "journal", "show", turn.RunDir, realCLIAt(turn.Position))
		if strings.Contains(string(shown), rewound.Conversation) || strings.Contains(string(shown), original.Conversation) {
			s.Errorf("%s holds an id of the agent's: %s", turn.Position, shown)
		}
	}
}

// checkHistory checks what the model was given: the first turn alone after the rewind, and the later ones too in the original.
func (s realCLISession) checkHistory(requests []realCLIRequest) {
	want := func(dispatch string, present bool, texts ...string) {
		at := slices.IndexFunc(requests, func(request realCLIRequest) bool { return request.Dispatch == dispatch })
		for _, text := range texts {
			if at < 0 || strings.Contains(requests[at].Body, text) != present {
				s.Errorf("want a request for %s, and that it has %q to be %t", dispatch, text, present)
			}
		}
	}
	first, third := []string{realCLIPrompt(1), "tee failed.txt", "First answer."}, []string{realCLIPrompt(3), "echo resumed", "Third answer."}
	want("turn#4", true, first...)
	want("turn#4", false, append(third, realCLIPrompt(2), "echo begun")...)
	want("turn#5", true, append(first, third...)...)
	want("turn#5", false, realCLIPrompt(4))
}

// A fork's prompt quotes the person's messages, so only the earlier call shows that the conversation went on.
func TestRealForkOfASession(t *testing.T) {
	t.Parallel()
	for cli, want := range map[string]string{"claude": "touch first", "codex": "touch first", "gemini": "# Hand-over note"} {
		t.Run(cli, func(t *testing.T) {
			s := realCLIRecord(t, cli, map[string][]realCLIStep{
				"turn#1": {{Shell: "touch first.txt"}, {Say: "The first answer."}},
				"turn#2": {{Say: "The second answer."}, {Report: `{"answer":"Forked."}`}},
			})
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
