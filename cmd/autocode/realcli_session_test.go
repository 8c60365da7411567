//go:build realcli

package main_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autocode/autocode/events"
)

const (
	realCLIFailing = "echo oops | tee failed.txt; exit 3"
	realCLIWritten = "written by the scripted model\n"
	// realCLIEndless runs until the test lets it go, because OpenCode leaves it behind.
	realCLIEndless = "echo begun > begun.txt; while test -e begun.txt; do sleep 0.2; done"
)

var realCLIs = []string{"opencode", "qwen", "gemini", "copilot", "codex", "claude"}

// realCLISession is a conversation with a real CLI, which starts anew for each turn.
type realCLISession struct {
	*testing.T
	cli, project string
	model        *realCLIModel
}

type realCLITurn struct {
	Position, Agent, Prompt, Answer string
	RunDir                          string `json:"run_dir"`
	Paths                           []string
	Calls                           []realCLICall
	Worktree                        string
	Usage                           events.Usage
}

type realCLICall struct {
	Position, Label      string
	Paths, Doubtful, Git []string
	Exact                bool
}

func realCLIPrompt(turn int) string { return fmt.Sprintf("# AutoCode stage: turn#%d", turn) }

// realCLIConversation is the script of [TestRealSessions].
func realCLIConversation(cli string) map[string][]realCLIStep {
	delegate, helped := realCLIStep{Delegate: "helper#1"}, realCLIStep{Say: "Helped."}
	switch cli {
	case "codex":
		delegate.Namespace = "multi_agent_v1"
	case "gemini":
		helped = realCLIStep{Tool: "complete_task", Input: `{"result":{"response":"Helped."}}`}
	}
	return map[string][]realCLIStep{
		"turn#1": {
			{Say: "Looking.", Read: "PROJECT/mine.txt"},
			delegate,
			{After: "helper#1", Shell: realCLIFailing}, // Codex does not wait for a subagent by itself.
			{Write: "PROJECT/edit.txt"},
			{Write: "PROJECT/a.txt", Parallel: []realCLIStep{{Write: "PROJECT/b.txt"}, {Shell: "echo c > c.txt"}}},
			{Say: "First answer."},
		},
		"helper#1": {{Shell: "echo helper > helper.txt"}, helped},
		"turn#2":   {{Say: "Waiting.", Shell: realCLIEndless}},
		"turn#3":   {{Shell: "echo resumed > edit.txt"}, {Say: "Third answer."}},
		"turn#4":   {{Say: "Fourth answer."}},
		"turn#5":   {{Say: "Fifth answer."}},
		"turn#6":   {{Say: "Sixth answer."}},
	}
}

// flags make the CLI run without its full-screen interface, and again make it continue. No flag concerns hooks.
func (s realCLISession) flags() (flags, again string) {
	both := map[string][2]string{
		"claude":   {"-p --permission-mode acceptEdits --allowedTools Bash", "--continue"},
		"codex":    {"exec -s workspace-write", "resume --last -"},
		"opencode": {"run --title session", "--continue"},
		"gemini":   {"--yolo", "--resume latest"},
		"copilot":  {"--allow-all-tools", "--continue"},
		"qwen":     {"--yolo", "--continue"},
	}[s.cli]
	return both[0] + " --model " + s.model.Model, both[1]
}

// start runs the CLI as a person would, with more arguments if there are any.
func (s realCLISession) start(turn int, more ...string) (*exec.Cmd, *bytes.Buffer) {
	flags, again := s.flags()
	if turn > 1 {
		flags += " " + again
	}
	return s.startCommand(turn, s.cli, append(strings.Fields(flags), more...)...)
}

func (s realCLISession) startCommand(turn int, program string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	var output bytes.Buffer
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.project, s.model.Env, strings.NewReader(realCLIPrompt(turn)), &output, &output
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 2*time.Second
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	return cmd, &output
}

func (s realCLISession) finish(turn int, more ...string) {
	s.Helper()
	s.wait(s.start(turn, more...))
}

func (s realCLISession) wait(cmd *exec.Cmd, output *bytes.Buffer) {
	s.Helper()
	if err := cmd.Wait(); err != nil || strings.Contains(strings.ToLower(output.String()), "autocode hook") {
		s.Fatalf("%v failed (%v), or showed the hook:\n%s", cmd.Args, err, output)
	}
}

// realCLIRecord returns a session that is yet to begin, in a recorded project. The script may name the project as PROJECT.
func realCLIRecord(t *testing.T, cli string, script map[string][]realCLIStep) realCLISession {
	t.Parallel()
	s := realCLISession{T: t, cli: cli, project: t.TempDir()}
	text, _ := json.Marshal(script)
	if err := json.Unmarshal(bytes.ReplaceAll(text, []byte("PROJECT"), []byte(s.project)), &script); err != nil {
		t.Fatal(err)
	}
	s.model = realCLIStartModel(t, cli, script)
	s.model.Env = append(s.model.Env, "GIT_AUTHOR_NAME=Dev", "GIT_AUTHOR_EMAIL=dev@example.invalid", "GIT_COMMITTER_NAME=Dev", "GIT_COMMITTER_EMAIL=dev@example.invalid")
	realCLIEnable(t, cli, s.model, s.project)
	return s
}

// sh runs a script as the person would, and returns what it printed.
func (s realCLISession) sh(script string) string {
	s.Helper()
	cmd, output := s.startCommand(0, "sh", "-ec", script)
	s.wait(cmd, output)
	return strings.TrimSpace(output.String())
}

// turns returns the project's turns, oldest first, of which there must be so many.
func (s realCLISession) turns(count int) []realCLITurn {
	s.Helper()
	var log struct{ Turns []realCLITurn }
	s.ask(&log, "log")
	if slices.Reverse(log.Turns); len(log.Turns) != count {
		s.Fatalf("want %d turns, got %+v", count, log.Turns)
	}
	return log.Turns
}

// wantFiles compares the names in the project's folder.
func (s realCLISession) wantFiles(want string) {
	s.Helper()
	if got := s.sh("echo *"); got != want {
		s.Errorf("the project holds %s, want %s", got, want)
	}
}

// interrupt sends what Ctrl-C sends, once the turn's command has begun.
func (s realCLISession) interrupt(turn int) {
	cmd, output := s.start(turn)
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for text := []byte(nil); len(text) == 0; text, _ = os.ReadFile(filepath.Join(s.project, "begun.txt")) {
		select {
		case err := <-ended:
			s.Fatalf("turn %d ended before its command began (%v):\n%s", turn, err, output)
		case <-time.After(50 * time.Millisecond):
		}
	}
	if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGINT); err != nil {
		s.Fatal(err)
	}
	<-ended
}

func (s realCLISession) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.project, name), []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
}

// ask decodes the answer of a command that reads the history.
func (s realCLISession) ask(answer any, args ...string) {
	s.Helper()
	if _, output := realCLIAutocode(s.T, s.project, s.model.Env, 0, args...); json.Unmarshal(output, answer) != nil {
		s.Fatalf("autocode %v printed %s", args, output)
	}
}

// Some CLIs take seconds to start, so one conversation is recorded, interrupted, rewound, resumed and forked.
func TestRealSessions(t *testing.T) {
	t.Parallel()
	for _, cli := range realCLIs {
		t.Run(cli, func(t *testing.T) {
			s := realCLIRecord(t, cli, realCLIConversation(cli))
			realCLIAutocode(t, s.project, s.model.Env, 0, "enable", "--agent", cli, "--skill")
			s.write("mine.txt", "first\n")
			s.finish(1)
			s.write("mine.txt", "second\n")
			s.interrupt(2)
			s.finish(3)
			turns := s.turns(3)
			s.rewindAndResume(turns[1])
			s.checkOwnFork()
			requests, replies := s.model.stop(t), map[string]int64{}
			for _, request := range requests {
				replies[request.Dispatch]++
			}
			s.checkHistory(requests)
			// Codex lists a skill by its file alone, and the settings for OpenCode turn skills off.
			if body := requests[0].Body; !strings.Contains(body, "find the call that broke a command") && !strings.Contains(body, "autocode/SKILL.md") && cli != "opencode" {
				t.Error("the model was not told of the skill")
			}

			for i, turn := range turns {
				if turn.Agent != cli || turn.RunDir != turns[0].RunDir || strings.TrimSpace(turn.Prompt) != realCLIPrompt(i+1) {
					t.Errorf("turn %d is %+v", i+1, turn)
				}
			}
			first, second, third := turns[0], turns[1], turns[2]
			s.checkTurn(first, "First answer.", "a.txt b.txt c.txt edit.txt failed.txt helper.txt")
			s.checkTurn(second, "", "begun.txt")
			s.checkTurn(third, "Third answer.", "edit.txt")

			s.checkCall(first, "mine.txt", "", "")
			s.checkCall(first, "echo helper", "helper.txt", "helper\n")
			failing := s.checkCall(first, realCLIFailing, "failed.txt", "oops\n")
			edit := s.checkCall(first, "edit.txt", "edit.txt", realCLIWritten)
			resumed := s.checkCall(third, "echo resumed", "edit.txt", "resumed\n")
			if !failing.Exact || !edit.Exact || !resumed.Exact {
				t.Errorf("a call that ran alone is not exact: %+v, %+v, %+v", failing, edit, resumed)
			}
			s.checkCall(first, " a.txt", "a.txt", realCLIWritten)
			s.checkCall(first, " b.txt", "b.txt", realCLIWritten)
			s.checkCall(first, "echo c", "c.txt", "c\n")
			s.checkCall(second, "echo begun", "begun.txt", "begun\n")
			var shown struct{ Call events.Entry }
			if s.ask(&shown, "journal", "show", first.RunDir, realCLIAt(failing.Position)); shown.Call.ExitCode == nil ||
				*shown.Call.ExitCode != 3 || strings.TrimSpace(shown.Call.Output) != "oops" {
				t.Errorf("the failing command is %+v", shown.Call)
			}

			s.checkMessages(first, replies["turn#1"]+replies["helper#1"], "Looking.", "First answer.")
			if cli != "opencode" { // Ctrl-C kills its plugin too.
				s.checkMessages(second, 1, "Waiting.")
			}
			s.checkMessages(third, 2, "Third answer.")
			realCLIAutocode(t, s.project, s.model.Env, 0, "journal", "verify", first.RunDir)
		})
	}
}

// realCLIAt drops the run's name from a position.
func realCLIAt(position string) string { return position[strings.LastIndex(position, ":")+1:] }

func (s realCLISession) checkTurn(turn realCLITurn, answer, paths string) {
	s.Helper()
	if turn.Answer != answer || strings.Join(turn.Paths, " ") != paths {
		s.Errorf("%s answered %q and changed %v, want %q and %s", turn.Position, turn.Answer, turn.Paths, answer, paths)
	}
}

// checkCall finds the only call whose label holds words. It must have changed nothing but path, and left content there.
func (s realCLISession) checkCall(turn realCLITurn, words, path, content string) realCLICall {
	s.Helper()
	calls := slices.DeleteFunc(slices.Clone(turn.Calls), func(call realCLICall) bool { return !strings.Contains(call.Label, words) })
	if len(calls) != 1 || strings.Join(calls[0].Paths, " ") != path {
		s.Fatalf("want one call of %q that changed %q in %+v", words, path, turn.Calls)
	}
	if path != "" {
		cmd := exec.CommandContext(s.Context(), realCLIProgram(s.T, "autocode"), "journal", "cat", turn.RunDir, realCLIAt(calls[0].Position), path)
		cmd.Dir, cmd.Env = s.project, s.model.Env
		if got, err := cmd.CombinedOutput(); err != nil || string(got) != content {
			s.Errorf("after %s, %s holds %q (%v), want %q", calls[0].Position, path, got, err, content)
		}
	}
	return calls[0]
}

// checkMessages checks a turn's messages and model, and that it used the tokens of so many replies.
func (s realCLISession) checkMessages(turn realCLITurn, replies int64, messages ...string) {
	s.Helper()
	var shown struct {
		Transcript []events.Entry
		Event      struct {
			Data struct {
				Model string
				Usage events.Usage
			}
		}
	}
	s.ask(&shown, "journal", "show", turn.RunDir, realCLIAt(turn.Position))
	var got []string
	for _, entry := range shown.Transcript {
		if entry.Kind == events.EntryMessage {
			got = append(got, entry.Text)
		}
	}
	end := shown.Event.Data
	want := events.Usage{InputTokens: 70 * replies, CachedTokens: 30 * replies, OutputTokens: 20 * replies, CostUSD: end.Usage.CostUSD}
	if !slices.Equal(got, messages) || end.Model != s.model.Model || end.Usage != want {
		s.Errorf("%s said %q as %q with %#v, want %q and %d replies", turn.Position, got, end.Model, end.Usage, messages, replies)
	}
}
