package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/events"
)

// copilot describes GitHub Copilot CLI.
func copilot() Agent {
	return Agent{
		Name:            "copilot",
		Package:         "@github/copilot",
		Tested:          "1.0.102",
		ProjectSettings: []string{".copilot/", "copilot-instructions.md"},
		Private:         Private{Home: []string{".copilot"}, Config: []string{"github-copilot"}, Variables: []string{"COPILOT_HOME"}},
		Hooks: HookFormat{
			Folder: copilotHome,
			File:   "hooks/autocode.json",
			Plugin: copilotHookFile,
			// Its help says that the user's settings can do this too, but there it has no effect on this file.
			OffSwitches: []Setting{{"/disableAllHooks", "true", []string{
				"./.github/copilot/settings.local.json", "./.github/copilot/settings.json", "./.claude/settings.local.json", "./.claude/settings.json",
			}}},

			tools:        copilotTools(),
			read:         readCopilotHook,
			readLine:     readCopilotLine,
			lag:          lagLimit,
			logsItsHooks: true,
		},
		Conversations: Conversations{
			resume: []string{"copilot", "--resume"}, start: []string{"copilot", "--interactive"},
			shorten: logCopy{reply: "assistant.message", startsPrompt: startsCopilotPrompt, path: func(original, id string) string {
				return filepath.Join(original, "../..", id, filepath.Base(original))
			}}.shorten,
		},
	}
}

func copilotHome(env []string) string {
	return cmp.Or(environ.Get(env, "COPILOT_HOME"), filepath.Join(environ.Get(env, "HOME"), ".copilot"))
}

// copilotHookFile spells the events as Claude Code does. Only then does a hook's input name its event.
func copilotHookFile(command string) string {
	var lines []string
	for _, event := range []string{"UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"} {
		lines = append(lines, fmt.Sprintf(`    %q: [{"type": "command", "bash": %s, "timeoutSec": 60}]`, event, jsonString(command)))
	}
	return "{\n  \"version\": 1,\n  \"hooks\": {\n" + strings.Join(lines, ",\n") + "\n  }\n}\n"
}

// copilotTools has the names that hooks use, which are Claude Code's where it has such a tool.
func copilotTools() toolSet {
	return toolSet{
		shell: "Bash",
		readOnly: []string{
			"Read", "Grep", "Glob", "WebFetch", "WebSearch", "AskUserQuestion", "TodoWrite",
			"list_bash", "list_agents", "skill", "sql", "session_store_sql", "report_intent", "fetch_copilot_cli_documentation",
		},
		delegating: []string{"Agent", "read_agent", "write_agent"},
		editing:    []string{"Edit", "Write"},
	}
}

// copilotShellResult matches the line that ends what the model is shown of a command.
var copilotShellResult = lazyRegexp(`\n?<shellId: \S+ completed with exit code (\d+)>$`)

func readCopilotHook(payload []byte) Hook {
	event := decode[struct {
		Parent string `json:"parent_agent_id"`
		Result struct {
			Text string `json:"text_result_for_llm"`
		} `json:"tool_result"`
	}](payload)
	hook := readClaudeLayout(payload, copilotTools(), func(call *Call, response json.RawMessage) {
		if call.Output = cmp.Or(call.Output, event.Result.Text, responseText(response)); call.Tool != "" || call.Failed || event.Result.Text == "" {
			return
		}
		if end := copilotShellResult().FindStringSubmatch(call.Output); end != nil {
			call.Output = strings.TrimSuffix(call.Output, end[0])
			call.setExitCode(end[1])
		} else {
			call.Background = call.ID // It was started so, or outlasted the agent's wait.
		}
	})
	// A subagent has a session of its own, with a prompt and a stop.
	if event.Parent != "" {
		if hook.Session = event.Parent; hook.Kind != HookCallBegan && hook.Kind != HookCallEnded {
			hook.Kind, hook.Prompt = HookOther, ""
		}
	}
	// Only a stop names the file, and a turn needs its size at the prompt. A hook has the agent's environment.
	if hook.TranscriptPath == "" && filepath.IsLocal(hook.Session) {
		hook.TranscriptPath = filepath.Join(copilotHome(os.Environ()), "session-state", hook.Session, "events.jsonl")
	}
	return hook
}

// readCopilotLine reads an event of the session or of a subagent. Its cost is in requests, and not in dollars.
func readCopilotLine(line []byte) transcriptLine {
	record := decode[struct {
		Type, Timestamp, AgentID string
		Data                     struct {
			MessageID, Model, Content, HookType, ParentToolCallID string
			Usage, CompactionTokensUsed                           struct{ InputTokens, CacheReadTokens, OutputTokens int64 }
		}
	}](line)
	read := transcriptLine{timestamp: record.Timestamp}
	switch data := record.Data; {
	case record.Type == "session.shutdown":
		read.endsTurn = true
	case record.Type == "hook.start": // The line for the hook's end comes after the turn was read, and so among the next one's.
		read.endsTurn = (data.HookType == "agentStop" || data.HookType == "sessionEnd") && record.AgentID+data.ParentToolCallID == ""
	case record.Type == "session.usage_record", record.Type == "session.compaction_complete":
		used := cmp.Or(data.Usage, data.CompactionTokensUsed)
		read.usage = events.Usage{InputTokens: used.InputTokens - used.CacheReadTokens, CachedTokens: used.CacheReadTokens, OutputTokens: used.OutputTokens}
	case record.Type == "assistant.message" && record.AgentID == "":
		read.reply, read.model, read.text = data.MessageID, data.Model, data.Content
	}
	return read
}

// startsCopilotPrompt looks past the offset, because the file lags behind the hook.
func startsCopilotPrompt(mark Bookmark, line []byte, offset int64) bool {
	record := decode[struct{ Type, AgentID string }](line)
	return offset >= mark.Offset && record.Type == "user.message" && record.AgentID == ""
}
