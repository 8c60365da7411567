package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
)

func TestEditsByHandAfterAnInterruptAreNotTheCalls(t *testing.T) {
	t.Parallel()
	for event, want := range map[string]string{"UserPromptSubmit": "go: [gone its]~ (interrupted); go:", "SessionEnd": "go: [gone its]~ (interrupted)"} {
		a := sessiontest.New(t, "touch gone").Agent("s")
		transcript := filepath.Join(t.TempDir(), "transcript.jsonl")
		send := func(event string) {
			payload := fmt.Appendf(nil, `{"hook_event_name":%q,"session_id":"s","cwd":%q,"transcript_path":%q,"prompt":"go"}`, event, a.Root, transcript)
			session.Hook(t.Context(), "scripted", payload, a.Host)
		}
		send("UserPromptSubmit")
		a.Begin("Bash", "make")
		a.Sh("rm gone; touch its")
		interrupt := time.Now()
		a.Sh("sleep 2.1; mkdir new; touch mine new/mine")
		a.Must(os.WriteFile(transcript, fmt.Appendf(nil, `{"type":"user","timestamp":%q,"message":{"content":[{"type":"text","text":%q}]}}`,
			interrupt.Format(time.RFC3339Nano), "[Request interrupted by user for tool use]"), 0o600))
		if send(event); event == "UserPromptSubmit" {
			a.Stop()
		}
		expect(a, want)
	}
}

func TestACallThatEndsAfterItsSessionMakesATurnOnlyOfChanges(t *testing.T) {
	t.Parallel()
	for lastAct, want := range map[string]string{
		"true":    "one: [a]~ (interrupted); two:",
		"touch b": "one: [a]~ (interrupted); one: [b]~; two:",
	} {
		a := sessiontest.New(t, "").Agent("s")
		a.Prompt("one")
		end := a.Begin("Bash", "slow")
		a.Sh("touch a")
		a.Send(sessiontest.Input{Event: "SessionEnd"})
		a.Sh(lastAct)
		end("killed")
		a.Turn("two")
		expect(a, want)
	}
}
