//go:build realcli

package main_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// undo takes back the newest turn.
func (s realCLISession) undo() { realCLIAutocode(s.T, s.project, s.model.Env, 0, "undo", "--yes") }

// The hook stands for a person who is asked for permission, and writes a file of their own before they give it.
func TestRealEditWhileACallWaitsForPermission(t *testing.T) {
	t.Parallel()
	const person = `sleep 1; echo mine >NOTES.md; sleep 1; echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`
	for name, step := range map[string]realCLIStep{
		"edit":    {Tool: "Edit", Input: `{"file_path":"PROJECT/a.txt","old_string":"old","new_string":"new"}`},
		"command": {Shell: "echo new > a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			s := realCLIRecord(t, "claude", map[string][]realCLIStep{"turn#1": {{Read: "PROJECT/a.txt"}, step, {Say: "Done."}}})
			s.write("a.txt", "old\n")
			s.addClaudeHook("PermissionRequest", person)
			s.wait(s.startCommand(1, "claude", "-p", "--permission-mode", "default", "--model", s.model.Model))
			s.checkTurn(s.turns(1)[0], "Done.", "a.txt")
			s.undo()
			if got := s.sh("cat a.txt NOTES.md"); got != "old\nmine" {
				t.Errorf("the undo left %q", got)
			}
		})
	}
}

func TestRealEnteringAWorktree(t *testing.T) {
	s := realCLIRecord(t, "claude", map[string][]realCLIStep{
		"turn#1": {{Say: "Ready."}},
		"turn#2": {{Shell: "touch before.txt"}, {Tool: "EnterWorktree", Input: `{"name":"side"}`}, {Shell: "touch inside.txt"}, {Say: "Done."}},
		"turn#3": {{Shell: "touch rewound.txt"}, {Say: "Done."}},
	})
	s.sh("git commit -qm start --allow-empty")
	s.finish(1)
	s.finish(2)
	turns := s.turns(3)[1:]
	s.checkTurn(turns[0], "Done.", "before.txt")
	s.checkTurn(turns[1], "Done.", "inside.txt")
	if inside := turns[1]; inside.Prompt != realCLIPrompt(2) || !strings.HasSuffix(inside.Worktree, "/side") || inside.Usage.OutputTokens+turns[0].Usage.OutputTokens != 4*20 {
		t.Errorf("the turn's parts are %+v", turns)
	}
	if _, runs := realCLIAutocode(t, s.project, s.model.Env, 0, "runs"); strings.Contains(string(runs), "RUNNING") {
		t.Errorf("a part has not ended: %s", runs)
	}
	// Claude Code has moved its log by now. The rewound conversation is back outside the worktree.
	s.paste(3, "rewind", turns[0].Position, "--yes")
	s.wantFiles("rewound.txt")
	if requests := s.model.stop(t); !slices.Equal(requests[len(requests)-1].Earlier, []string{"turn#1"}) {
		t.Errorf("the rewound conversation has %v", requests[len(requests)-1].Earlier)
	}
}

func TestRealRebaseAndEdit(t *testing.T) {
	s := realCLIRecord(t, "claude", map[string][]realCLIStep{
		"turn#1": {{Shell: "git rebase trunk && touch same-call.txt"}, {Write: "PROJECT/later.txt"}, {Say: "Done."}},
	})
	s.sh(`git checkout -qb trunk; git commit -qm start --allow-empty; touch colleague.txt; git add .; git commit -qm theirs
git checkout -qb feature HEAD~; touch feature.txt; git add .; git commit -qm mine`)
	s.finish(1)
	s.wantFiles("colleague.txt feature.txt later.txt same-call.txt")
	s.undo()
	s.wantFiles("colleague.txt feature.txt")
}

func TestRealCommandInTheBackground(t *testing.T) {
	s := realCLIRecord(t, "claude", map[string][]realCLIStep{"turn#1": {
		{Tool: "Bash", Input: `{"command":"sleep 1; sh make.sh","run_in_background":true}`},
		{Shell: "ls; sleep 3; ls"}, {Shell: "ls"}, {Say: "Done."},
	}})
	s.write("make.sh", "echo built > out.txt\n")
	s.finish(1)
	turn := s.turns(1)[0]
	if s.checkTurn(turn, "Done.", "out.txt"); turn.Prompt != realCLIPrompt(1) || !slices.Equal(turn.Calls[0].Paths, []string{"out.txt"}) {
		t.Errorf("got %+v", turn)
	}
	s.checkCall(turn, "ls; sleep 3", "", "")
	if requests := s.model.stop(t); !strings.Contains(requests[len(requests)-1].Body, "<status>completed</status>") {
		t.Error("the agent was never told that the command had ended")
	}
}

func TestRealAbortedMergeStaysPrivate(t *testing.T) {
	s := realCLIRecord(t, "claude", map[string][]realCLIStep{
		"turn#1": {{Shell: "git merge private"}, {Shell: "cat plan.md"}, {Shell: "git merge --abort"}, {Say: "It conflicts."}},
		"turn#2": {{Shell: "echo more >> a.txt; git commit -qam more"}, {Say: "Done."}},
	})
	s.sh(`git checkout -qb trunk; touch a.txt; git add .; git commit -qm start
git checkout -qb private; echo unannounced | tee a.txt > plan.md; git add .; git commit -qm plan
git checkout -qb feature trunk; echo feature > a.txt; git commit -qam feature`)
	s.finish(1)
	s.finish(2)
	shared := filepath.Join(t.TempDir(), "feature.zip")
	realCLIAutocode(t, s.project, s.model.Env, 0, "share", "trunk..HEAD", "--full", "--no-verify", "--check", "true", "--out", shared)
	realCLIAutocode(t, s.project, s.model.Env, 0, "journal", "grep", shared, "echo more")
	grep := exec.CommandContext(t.Context(), realCLIProgram(t, "autocode"), "journal", "grep", shared, "unannounced")
	grep.Dir, grep.Env = s.project, s.model.Env
	if found, _ := grep.CombinedOutput(); !strings.Contains(string(found), "Nothing matches") {
		t.Errorf("the file holds the private branch's work: %s", found)
	}
}
