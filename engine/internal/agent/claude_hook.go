package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/environ"
)

func claudeHooks() HookFormat {
	// The last hook keeps the user waiting for the shell, so it gets little time.
	events := hookEvents(60, "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure")
	managed := []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}
	return HookFormat{
		Folder: func(env []string) string {
			return cmp.Or(environ.Get(env, "CLAUDE_CONFIG_DIR"), filepath.Join(environ.Get(env, "HOME"), ".claude"))
		},
		File:   "settings.json",
		Events: append(events, hookEvents(3, "SessionEnd")...),
		OffSwitches: []Setting{
			{"/allowManagedHooksOnly", "true", managed},
			{"/disableAllHooks", "true", append(managed, "./.claude/settings.local.json", "./.claude/settings.json", "settings.json")},
		},

		tools:    claudeTools(),
		read:     readClaudeHook,
		readLine: readClaudeLine,
		lag:      lagLimit,
		subagentFiles: func(hook *Hook, _ time.Time) []string {
			dir := filepath.Join(strings.TrimSuffix(hook.TranscriptPath, ".jsonl"), "subagents")
			return append(filesIn(dir, "*.jsonl"), filesIn(dir, "*/*/*.jsonl")...)
		},
	}
}

func claudeTools() toolSet {
	return toolSet{
		shell: "Bash",
		readOnly: []string{
			"Read", "Grep", "Glob", "LSP", "WebFetch", "WebSearch", "ToolSearch", "ListAgents", "AskUserQuestion", "StructuredOutput",
			"TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate",
		},
		delegating: []string{"Agent", "Task"},
		editing:    []string{"Edit", "MultiEdit", "Write", "NotebookEdit"},
	}
}

func readClaudeHook(payload []byte) Hook {
	return readClaudeLayout(payload, claudeTools(), claudeResult)
}

// readClaudeLayout reads Claude Code's events and keys, which other agents took over with tools of their own.
// A call that failed has its error as its output by the time that result is given it.
func readClaudeLayout(payload []byte, tools toolSet, result func(call *Call, response json.RawMessage)) Hook {
	event := decode[struct {
		commonHook
		Answer   string `json:"last_assistant_message"`
		Error    string
		Duration *float64 `json:"duration_ms"`
	}](payload)
	kinds := map[string]HookKind{
		"UserPromptSubmit": HookPrompt, "PreToolUse": HookCallBegan, "PostToolUse": HookCallEnded, "PostToolUseFailure": HookCallEnded,
		"Stop": HookTurnEnded, "StopFailure": HookInterrupted, "SessionEnd": HookSessionEnded,
	}
	hook := event.hook(kinds[event.Event], tools)
	hook.Call.Duration = milliseconds(event.Duration)
	switch event.Event {
	case "UserPromptSubmit":
		if notice, ok := strings.CutPrefix(strings.TrimSpace(event.Prompt), "<task-notification>"); ok {
			_, task, _ := strings.Cut(notice, "<task-id>")
			hook.Kind, hook.Prompt = HookNotice, ""
			hook.Call.Background, _, _ = strings.Cut(task, "</task-id>")
		}
	case "Stop":
		hook.Answer = event.Answer
	case "PostToolUse":
		result(&hook.Call, event.Response)
	case "PostToolUseFailure":
		hook.Call.Failed, hook.Call.Output = true, event.Error
		result(&hook.Call, nil)
	}
	return hook
}

func claudeResult(call *Call, response json.RawMessage) {
	if call.Failed {
		var code int
		if _, err := fmt.Sscanf(call.Output, "Exit code %d", &code); call.Tool == "" && err == nil {
			_, call.Output, _ = strings.Cut(call.Output, "\n")
			call.ExitCode = &code
		}
		return
	}
	result := decode[struct {
		Stdout, Stderr, OriginalFile               *string
		Interrupted                                bool
		BackgroundTaskID, ReturnCodeInterpretation string
		File                                       struct{ Content string }
		Content                                    json.RawMessage
	}](response)
	if call.Background, call.Found = result.BackgroundTaskID, result.OriginalFile; call.Found != nil {
		return // The rest of the response only repeats the file and the input.
	}
	if call.Delegates && result.Content != nil {
		response = result.Content
	}
	if call.Tool != "" || result.Stdout == nil {
		call.Output = cmp.Or(result.File.Content, responseText(response))
		return
	}
	call.Output, call.Failed = *result.Stdout, result.Interrupted
	if result.Stderr != nil && *result.Stderr != "" {
		call.Output = strings.TrimPrefix(call.Output+"\n"+*result.Stderr, "\n")
	}
	// There is no key for the exit code. These three mean that success does not imply 0.
	if !result.Interrupted && result.BackgroundTaskID+result.ReturnCodeInterpretation == "" {
		call.ExitCode = new(0)
	}
}

// readClaudeLine reads one block of a reply. Each block has a line, which repeats the reply's usage so far.
func readClaudeLine(line []byte) transcriptLine {
	record := decode[struct {
		Type, Timestamp string
		Message         struct {
			ID, Model string
			Content   []struct{ Type, Text string }
			Usage     claudeUsage
		}
	}](line)
	read, reply := transcriptLine{timestamp: record.Timestamp}, record.Message
	// This is all that tells of Esc, or of a call that the user refuses.
	read.interrupted = record.Type == "user" && len(reply.Content) == 1 && strings.HasPrefix(reply.Content[0].Text, "[Request interrupted by user")
	// Claude Code words some notices as replies of a model that it calls <synthetic>.
	if record.Type != "assistant" || reply.Model == "<synthetic>" {
		return read
	}
	read.reply, read.model, read.usage = reply.ID, reply.Model, reply.Usage.tokens()
	for _, block := range reply.Content {
		if block.Type == "text" {
			read.text += block.Text
		}
	}
	return read
}

// startsClaudePrompt goes by the prompt's id where there is one. At the hook, the file
// may still lack the last reply, or all the lines that a fork takes over from its parent.
func startsClaudePrompt(mark Bookmark, line []byte, offset int64) bool {
	record := decode[struct {
		PromptID   string
		Attachment struct{ Type string }
	}](line)
	switch {
	case mark.Turn == "":
		return offset == mark.Offset
	case mark.Queued:
		return offset >= mark.Offset && record.Attachment.Type == "queued_command"
	}
	return record.PromptID == mark.Turn
}
