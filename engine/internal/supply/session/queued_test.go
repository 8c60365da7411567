package session_test

import (
	"fmt"
	"testing"

	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
)

// typePrompt sends a prompt with the agent's own id of the turn.
func typePrompt(a *sessiontest.Agent, turn, text string) {
	payload := fmt.Appendf(nil, `{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":%q,"prompt_id":%q,"prompt":%q}`, a.Root, turn, text)
	session.Hook(a.Context(), "scripted", payload, a.Host)
}

func TestAPromptTypedWhileTheAgentWorks(t *testing.T) {
	t.Parallel()
	for want, play := range map[string]func(a *sessiontest.Agent){
		"one: [a b]; two\n\nthree: [c]": func(a *sessiontest.Agent) {
			end := a.Begin("Bash", "slow")
			a.Sh("touch a")
			typePrompt(a, "1", "two")
			typePrompt(a, "1", "three")
			a.Sh("touch b")
			end("")
			a.Call("touch c")
		},
		"one: [a]; two: [b]": func(a *sessiontest.Agent) {
			a.Call("touch a")
			typePrompt(a, "1", "two")
			a.Call("touch b")
		},
		"one: []~; two: [b]": func(a *sessiontest.Agent) {
			a.Begin("Bash", "denied")
			typePrompt(a, "1", "two")
			a.Call("touch b")
		},
		"one: []~; two:": func(a *sessiontest.Agent) {
			a.Begin("Bash", "denied")
			typePrompt(a, "1", "two")
		},
		"one: []~ (interrupted); two: (interrupted); three:": func(a *sessiontest.Agent) {
			a.Begin("Bash", "slow")
			typePrompt(a, "1", "two")
			typePrompt(a, "2", "three")
		},
	} {
		a := sessiontest.New(t, "").Agent("s")
		typePrompt(a, "1", "one")
		play(a)
		a.Stop()
		expect(a, want)
	}
}

func TestWorkThatNobodyPromptedIsNotInterrupted(t *testing.T) {
	t.Parallel()
	a := sessiontest.New(t, "").Agent("s")
	a.Turn("one")
	a.Call("touch a")
	a.Turn("two")
	expect(a, "one:; one: [a]; two:")
}
