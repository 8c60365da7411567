package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/autocode/autocode/events"
)

func claudeHooks() HookFormat {
	return HookFormat{read: readClaudeHook, newTranscriptReader: newClaudeTranscriptReader}
}

func claudeTools() toolSet {
	return toolSet{
		shell: "Bash",
		readOnly: []string{
			"Read", "Grep", "Glob", "LSP", "WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion", "StructuredOutput",
			"TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate",
		},
		delegating: []string{"Agent", "Task"},
	}
}

func readClaudeHook(payload []byte) Hook {
	event := decode[struct {
		commonHook
		Answer string `json:"last_assistant_message"`
		Error  string
	}](payload)
	kinds := map[string]HookKind{
		"UserPromptSubmit": HookPrompt, "PreToolUse": HookCallBegan, "PostToolUse": HookCallEnded, "PostToolUseFailure": HookCallEnded,
		"Stop": HookTurnEnded, "StopFailure": HookInterrupted, "SessionEnd": HookSessionEnded,
	}
	hook := event.hook(kinds[event.Event], claudeTools())
	switch event.Event {
	case "Stop":
		hook.Answer = event.Answer
	case "PostToolUse":
		claudeSuccess(&hook.Call, event.Response)
	case "PostToolUseFailure":
		hook.Call.Failed, hook.Call.Output = true, event.Error
		var code int
		if _, err := fmt.Sscanf(event.Error, "Exit code %d", &code); hook.Call.Tool == "" && err == nil {
			_, hook.Call.Output, _ = strings.Cut(event.Error, "\n")
			hook.Call.ExitCode = &code
		}
	}
	return hook
}

func claudeSuccess(call *Call, response json.RawMessage) {
	result := decode[struct {
		Stdout, Stderr                             *string
		Interrupted                                bool
		BackgroundTaskID, ReturnCodeInterpretation string
	}](response)
	if call.Tool != "" || result.Stdout == nil {
		call.Output = responseText(response)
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

func newClaudeTranscriptReader(transcript *Transcript) func([]byte) {
	// A reply has a line for each of its blocks, and each line repeats its usage so far.
	var replyID string
	var before events.Usage
	return func(line []byte) {
		record := decode[struct {
			Type, Timestamp string
			IsSidechain     bool
			Message         struct {
				ID, Model string
				Content   []struct{ Type, Text string }
				Usage     claudeUsage
			}
		}](line)
		reply := record.Message
		// Claude Code words some errors as replies of a model that it calls <synthetic>.
		if record.Type != "assistant" || record.IsSidechain || reply.Model == "<synthetic>" {
			return
		}
		if reply.ID != replyID || reply.ID == "" {
			replyID, before = reply.ID, transcript.Usage
		}
		transcript.Model, transcript.Usage = cmp.Or(reply.Model, transcript.Model), before.Add(reply.Usage.tokens())
		for _, block := range reply.Content {
			if block.Type == "text" {
				transcript.addMessage(block.Text, record.Timestamp)
			}
		}
	}
}
