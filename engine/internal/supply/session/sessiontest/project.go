package sessiontest

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/supply/session"
)

// Project is a Git repository with one commit, in which recording is on. It has a home of its own.
type Project struct {
	testing.TB
	Root string
	Host caller.Host
}

// New makes a project whose commit holds what a shell script creates.
func New(t testing.TB, script string) *Project {
	top, err := filepath.EvalSymlinks(t.TempDir())
	p := &Project{TB: t, Root: filepath.Join(top, "project"), Host: caller.Host{Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(top, "home"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Dev", "GIT_AUTHOR_EMAIL=dev@example.invalid", "GIT_COMMITTER_NAME=Dev", "GIT_COMMITTER_EMAIL=dev@example.invalid",
	}}}
	p.Must(errors.Join(err, os.Mkdir(p.Root, 0o777), os.Mkdir(p.Host.Getenv("HOME"), 0o777)))
	p.Sh("git init -q --template=; " + script + "\ngit add -A; git commit -qm start --allow-empty")
	_, err = session.Enable(t.Context(), p.Workspace(), []string{"claude"}, "/bin/autocode", p.Host)
	p.Must(err)
	return p
}

// Must ends the test at an error.
func (p *Project) Must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// Workspace is the project's as it is now.
func (p *Project) Workspace() *session.Workspace {
	worktree, err := session.At(p.Root, p.Host)
	p.Must(err)
	return worktree
}

// Sh runs a script in the project, as the person would, and returns what it printed.
func (p *Project) Sh(script string) string {
	p.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = p.Root, p.Host.Env
	output, err := command.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// Agent is one session of the scripted agent.
type Agent struct {
	*Project
	id    string
	calls int
}

// Agent returns the session with an id.
func (p *Project) Agent(id string) *Agent { return &Agent{Project: p, id: id} }

// Dir is the session's folder.
func (a *Agent) Dir() string { return a.Workspace().Session("scripted", a.id).Dir }

// Input is what the agent gives to a hook, in Claude Code's shape.
type Input struct {
	Event   string            `json:"hook_event_name"`
	Session string            `json:"session_id"`
	Dir     string            `json:"cwd"`
	Prompt  string            `json:"prompt,omitempty"`
	Answer  string            `json:"last_assistant_message,omitempty"`
	Tool    string            `json:"tool_name,omitempty"`
	Call    string            `json:"tool_use_id,omitempty"`
	Given   map[string]string `json:"tool_input,omitempty"`
	Result  string            `json:"tool_response,omitempty"`
}

// Send calls the hook, and returns the worktree in which that has left work.
func (a *Agent) Send(input Input) (toCatchUp string) {
	input.Session, input.Dir = a.id, cmp.Or(input.Dir, a.Root)
	payload, err := json.Marshal(input)
	a.Must(err)
	return session.Hook(a.Context(), "scripted", payload, a.Host)
}

// Prompt begins a turn.
func (a *Agent) Prompt(text string) { a.Send(Input{Event: "UserPromptSubmit", Prompt: text}) }

// Stop ends a turn.
func (a *Agent) Stop() { a.Send(Input{Event: "Stop", Answer: "done"}) }

// Begin reports the start of a call, and returns the function that reports its end with a result.
// The argument is the command of the tool Bash, and the file of any other.
func (a *Agent) Begin(tool, argument string) (end func(result string)) {
	a.calls++
	call := Input{Event: "PreToolUse", Tool: tool, Call: strconv.Itoa(a.calls), Given: map[string]string{"file_path": argument}}
	if tool == "Bash" {
		call.Given = map[string]string{"command": argument}
	}
	a.Send(call)
	return func(result string) {
		call.Event, call.Result = "PostToolUse", result
		a.Send(call)
	}
}

// Call runs a shell command between its two hooks.
func (a *Agent) Call(command string) {
	end := a.Begin("Bash", command)
	end(a.Sh(command))
}

// Turn is a prompt, a call for each command, and a stop.
func (a *Agent) Turn(prompt string, commands ...string) {
	a.Prompt(prompt)
	for _, command := range commands {
		a.Call(command)
	}
	a.Stop()
}
