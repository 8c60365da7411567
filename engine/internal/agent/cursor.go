package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/environ"
)

// cursor describes Cursor from its documentation. It has no offline mode, and so has never been run.
func cursor() Agent {
	return Agent{
		Name:            "cursor",
		ProjectSettings: []string{".cursor/", ".cursorrules"},
		Private:         Private{Home: []string{".cursor"}, Config: []string{"Cursor", "cursor"}},
		Hooks: HookFormat{
			Folder: func(env []string) string { return filepath.Join(environ.Get(env, "HOME"), ".cursor") },
			File:   "hooks.json",
			Events: hookEvents(60, "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure", "afterAgentResponse", "stop", "sessionEnd"),
			Flat:   true,
			Advice: "These hooks follow Cursor's documentation, and have not been run with Cursor. Give it a prompt, and look at `autocode log`.",

			tools: cursorTools(),
			read:  readCursorHook,
		},
		Conversations: Conversations{resume: []string{"cursor-agent", "--resume"}, start: []string{"cursor-agent"}},
	}
}

func cursorTools() toolSet {
	return toolSet{
		shell:      "Shell",
		readOnly:   []string{"Read", "Grep", "Glob", "WebFetch", "WebSearch"},
		delegating: []string{"Task"},
		editing:    []string{"Write", "Delete"},
	}
}

func readCursorHook(payload []byte) Hook {
	event := decode[struct {
		commonHook
		Conversation string          `json:"conversation_id"`
		Generation   string          `json:"generation_id"`
		Roots        []string        `json:"workspace_roots"`
		Output       json.RawMessage `json:"tool_output"`
		Error        string          `json:"error_message"`
		Text, Status string
		Duration     *float64
	}](payload)
	kinds := map[string]HookKind{
		"beforeSubmitPrompt": HookPrompt, "preToolUse": HookCallBegan, "postToolUse": HookCallEnded, "postToolUseFailure": HookCallEnded,
		"afterAgentResponse": HookSaid, "stop": HookTurnEnded, "sessionEnd": HookSessionEnded,
	}
	event.Session, event.TurnID, event.Dir = cmp.Or(event.Conversation, event.Session), event.Generation, cmp.Or(event.Dir, cmp.Or(event.Roots...))
	hook := event.hook(kinds[event.Event], cursorTools())
	switch call := &hook.Call; hook.Kind {
	case HookCallEnded:
		call.Duration, call.Failed = milliseconds(event.Duration), event.Event == "postToolUseFailure"
		call.Output = cmp.Or(event.Error, responseText(event.Output))
		// The output is JSON in a string.
		result := decode[struct {
			ExitCode               *int
			Stdout, Stderr, Output string
		}]([]byte(call.Output))
		if call.Tool == "" && result.ExitCode != nil {
			call.Output, call.ExitCode, call.Failed = cmp.Or(result.Output, result.Stdout+result.Stderr), result.ExitCode, *result.ExitCode != 0
		}
	case HookSaid:
		hook.Answer = event.Text
	case HookTurnEnded:
		if event.Status == "aborted" || event.Status == "error" {
			hook.Kind = HookInterrupted
		}
	}
	return hook
}
