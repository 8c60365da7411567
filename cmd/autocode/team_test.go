package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestTeams runs each scenario in a repository that records sessions. Its branch main, with the files README and list, is on the remote origin too.
func TestTeams(t *testing.T) {
	t.Parallel()
	params := scriptParams("testdata/team")
	params.Cmds["expand"], params.Cmds["turn"], params.Cmds["prompts"], params.Cmds["become"] = expand, playTurn, listPrompts, become
	// A person would be asked, and would agree.
	params.Cmds["recipe"] = recipeOf(strings.ReplaceAll(readPage(t, "docs/teams.md"), "autocode push --sign", "autocode push --yes --sign"))
	params.Cmds["sh"] = func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(ts.Exec("sh", "-ec", args[0])) }
	params.Cmds["start"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(ts.Exec("sh", "-ec", `git init -q; seq 20 > list; echo readme > README; git add -A; git commit -qm start
			git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; autocode enable --agent claude`))
	}
	testscript.Run(t, params)
}

// playTurn is `turn SESSION PROMPT COMMAND...`: an agent with hooks runs each command as a call.
func playTurn(ts *testscript.TestScript, _ bool, args []string) {
	const script = `. "$HOOKED"; SESSION=$1; prompt "$2"; shift 2; for command; do call "$command"; done; stop Done.`
	ts.Check(ts.Exec("sh", append([]string{"-c", script, "sh"}, args...)...))
}

// listPrompts is `prompts WANT ARG...`: the command lists turns with these prompts, which commas part. A star follows one that is undone.
func listPrompts(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("autocode", append(args[1:], "--json")...))
	var answer struct {
		Turns []struct {
			Prompt string
			Undone bool
		}
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &answer))
	var prompts []string
	for _, turn := range answer.Turns {
		prompts = append(prompts, turn.Prompt+map[bool]string{true: "*"}[turn.Undone])
	}
	if got := strings.Join(prompts, ", "); got != args[0] {
		ts.Fatalf("the turns are: %s", got)
	}
}

// become is `become NAME [FLAG...]`: from here on HOME is that person's, who has a clone of origin in $WORK/NAME. The author's name is project.
func become(ts *testscript.TestScript, _ bool, args []string) {
	work := ts.Getenv("WORK")
	home := filepath.Join(work, strings.TrimPrefix(args[0]+"-home", "project-"))
	if ts.Setenv("HOME", home); os.Mkdir(home, 0o777) == nil {
		settings := fmt.Sprintf("[user]\nname = %s\nemail = %[1]s@example.invalid\n", args[0])
		ts.Check(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(settings), 0o666))
		ts.Check(ts.Exec("git", append(append([]string{"clone", "-q"}, args[1:]...), "file://"+filepath.Join(work, "origin"), filepath.Join(work, args[0]))...))
	}
}
