package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/events"
)

// qwen describes Qwen Code, which has Claude Code's hooks and tools like Gemini CLI's.
func qwen() Agent {
	return Agent{
		Name:            "qwen",
		Package:         "@qwen-code/qwen-code",
		Tested:          "0.24.4",
		ProjectSettings: []string{".qwen/", "qwen.md"},
		Private: Private{
			Home: []string{".qwen"}, Variables: []string{"QWEN_HOME", "QWEN_RUNTIME_DIR"},
			Logins: []string{"**/.qwen/oauth_creds.json"}, Worktrees: []string{"**/.qwen/worktrees/"},
		},
		Hooks: HookFormat{
			Folder: func(env []string) string {
				return cmp.Or(environ.Get(env, "QWEN_HOME"), filepath.Join(environ.Get(env, "HOME"), ".qwen"))
			},
			File: "settings.json",
			// Older versions count only in milliseconds, and newer ones still do from 1000 on.
			Events:         hookEvents(60_000, "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SessionEnd"),
			AllowsComments: true,
			OffSwitches:    []Setting{{"/disableAllHooks", "true", []string{"./.qwen/settings.json", "settings.json"}}},

			tools:    qwenTools(),
			read:     readQwenHook,
			readLine: readQwenLine,
			lag:      3 * lagLimit, // It draws its screen first.
		},
		Conversations: Conversations{
			resume: []string{"qwen", "--resume"}, start: []string{"qwen", "--prompt-interactive"}, tiedToFolder: true,
			shorten: logCopy{reply: "assistant", path: besideOriginal}.shorten,
		},
	}
}

func qwenTools() toolSet {
	return toolSet{
		shell: "run_shell_command",
		readOnly: []string{
			"read_file", "zoom_image", "list_directory", "glob", "grep_search", "lsp", "web_fetch", "web_search", "tool_search", "read_mcp_resource",
			"ask_user_question", "todo_write", "skill", "list_agents", "task_create", "task_update", "task_list", "structured_output",
		},
		delegating: []string{"agent"},
		editing:    []string{"write_file", "edit", "notebook_edit"},
	}
}

func readQwenHook(payload []byte) Hook {
	hook := readClaudeLayout(payload, qwenTools(), qwenResult)
	switch hook.Kind {
	case HookPrompt:
		// The hook fires again after each tool result, with no text or with a reminder in tags.
		// Only what a person typed is a submitted prompt, but in Vim mode not even that is.
		typed := decode[struct {
			Submitted string `json:"submitted_prompt"`
		}](payload).Submitted
		if text := strings.TrimSpace(hook.Prompt); typed == "" && (text == "" || text[0] == '<') {
			hook.Kind, hook.Prompt = HookOther, ""
		}
	case HookCallEnded:
		hook.Call.noteBackground()
	}
	return hook
}

// qwenShellResult takes apart the text that the model is shown of a command.
var qwenShellResult = lazyRegexp(`(?s)^Command: .*?\nDirectory: [^\n]*\nOutput: (.*)\nError: .*\nExit Code: (\d+)\nSignal: `)

func qwenResult(call *Call, response json.RawMessage) {
	if !call.Failed {
		call.Output = responseText(decode[struct{ LLMContent json.RawMessage }](response).LLMContent)
	}
	if call.Tool != "" {
		return
	}
	if parts := qwenShellResult().FindStringSubmatch(call.Output); parts != nil {
		call.setExitCode(parts[2])
		if call.Output = parts[1]; call.Output == "(empty)" {
			call.Output = ""
		}
	}
}

// readQwenLine takes the tokens from the record of each request, since subagents have those in the session's file too.
func readQwenLine(line []byte) transcriptLine {
	record := decode[struct {
		UUID, Type, Timestamp, Model string
		Message                      struct {
			Parts []struct {
				Text    string
				Thought bool
			}
		}
		SystemPayload struct {
			UIEvent struct {
				Name   string `json:"event.name"`
				Input  int64  `json:"input_token_count"`
				Cached int64  `json:"cached_content_token_count"`
				Output int64  `json:"output_token_count"`
				Total  int64  `json:"total_token_count"`
			}
		}
	}](line)
	read := transcriptLine{timestamp: record.Timestamp}
	switch request := record.SystemPayload.UIEvent; {
	case request.Name == "qwen-code.api_response":
		// Some providers' output leaves out the reasoning, and some give no total.
		read.usage = events.Usage{InputTokens: request.Input - request.Cached, CachedTokens: request.Cached, OutputTokens: max(request.Output, request.Total-request.Input)}
	case record.Type == "assistant":
		read.reply, read.model = record.UUID, record.Model
		for _, part := range record.Message.Parts {
			if !part.Thought {
				read.text += part.Text
			}
		}
	}
	return read
}
