package agent

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/events"
)

//go:embed opencode_hook.js
var opencodePlugin string

func opencodeHooks() HookFormat {
	return HookFormat{
		Folder: func(env []string) string {
			return filepath.Join(cmp.Or(environ.Get(env, "XDG_CONFIG_HOME"), filepath.Join(environ.Get(env, "HOME"), ".config")), "opencode")
		},
		File: "plugins/autocode-hook.js",
		Plugin: func(command string) string {
			return strings.Replace(opencodePlugin, `"COMMAND"`, jsonString(command), 1)
		},
		tools: opencodeTools(),
		read:  readOpencodeHook,
	}
}

func opencodeTools() toolSet {
	return toolSet{
		shell:      "bash",
		readOnly:   []string{"read", "grep", "glob", "list", "lsp", "webfetch", "websearch", "todowrite", "skill", "question", "invalid"},
		delegating: []string{"task"},
		editing:    []string{"edit", "multiedit", "write", "patch", "apply_patch"},
	}
}

// readOpencodeHook reads what our plugin sends. A plugin stays installed
// while the binary is updated, so these keys must keep their meaning.
func readOpencodeHook(payload []byte) Hook {
	event := decode[struct {
		commonHook
		ExitCode json.RawMessage `json:"exit_code"`
		Error    string
		Usage    events.Usage
		Messages []struct {
			Text string
			At   int64
		}
	}](payload)
	kinds := map[string]HookKind{
		"UserPromptSubmit": HookPrompt, "PreToolUse": HookCallBegan, "PostToolUse": HookCallEnded, "PostToolUseFailure": HookCallEnded,
		"Stop": HookTurnEnded, "Interrupt": HookInterrupted,
	}
	hook := event.hook(kinds[event.Event], opencodeTools())
	switch hook.Kind {
	case HookCallEnded:
		hook.Call.Output, hook.Call.Failed = cmp.Or(event.Error, responseText(event.Response)), event.Event == "PostToolUseFailure"
		var code *int
		if json.Unmarshal(event.ExitCode, &code) == nil && hook.Call.Tool == "" {
			hook.Call.ExitCode, hook.Call.Failed = code, code == nil || *code != 0 // It is null for a command that was killed.
		}
	case HookTurnEnded, HookInterrupted:
		hook.Transcript = Transcript{Model: event.Model, Usage: plausible(event.Usage)}
		for _, message := range event.Messages {
			if strings.TrimSpace(message.Text) == "" {
				continue
			}
			var at time.Time
			if message.At > 0 {
				at = time.UnixMilli(message.At).UTC()
			}
			hook.Transcript.Messages = append(hook.Transcript.Messages, Message{Text: message.Text, At: at})
		}
		if hook.Kind == HookTurnEnded {
			hook.Answer = hook.Transcript.lastMessage()
		}
	}
	return hook
}
