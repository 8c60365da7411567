package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/autocode/autocode/events"
)

// codexLookBack is how much of the end of a transcript is searched for a command that has just ended.
// Its record holds up to 1 MiB of output, which escaping makes longer.
const codexLookBack = 2 << 20

func codexHooks() HookFormat {
	return HookFormat{
		Folder: codexHome,
		File:   "hooks.json",
		// Codex warns about a timeout of more than 3 seconds for the last two.
		Events:      append(hookEvents(60, "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"), hookEvents(3, "Interrupt", "SessionEnd")...),
		OffSwitches: []Setting{{"/features/hooks", "false", []string{"./.codex/config.toml", "config.toml"}}},
		OffSwitchOf: codexOffSwitch,
		Advice:      "Codex skips a new hook until you trust it. Start codex and accept the hooks when it asks, or in /hooks.",

		tools:         codexTools(),
		read:          readCodexHook,
		completeCall:  findCodexExitCode,
		readLine:      readCodexLine,
		subagentFiles: codexSubagentFiles,
	}
}

// codexOffSwitch has a key such as /home/me/.codex/hooks.json:pre_tool_use:0:0.
func codexOffSwitch(h Handler) Setting {
	event := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(h.Event, "_$0"))
	key := fmt.Sprintf("%s:%s:%d:%d", h.File, event, h.Group, h.Index)
	return Setting{string(jsontext.Pointer("/hooks/state").AppendToken(key).AppendToken("enabled")), "false", []string{"config.toml"}}
}

// codexTools has the names that hooks use. Codex reads files with its shell.
func codexTools() toolSet {
	return toolSet{
		shell: "Bash",
		readOnly: []string{
			"view_image", "update_plan", "tool_search", "request_user_input", "get_goal", "create_goal", "update_goal",
			"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
		},
		// A subagent works beside its parent, during any of these.
		delegating: []string{"spawn_agent", "wait_agent", "send_input", "send_message", "followup_task"},
		editing:    []string{"apply_patch"},
	}
}

func readCodexHook(payload []byte) Hook {
	event := decode[struct {
		commonHook
		Subagent string `json:"agent_id"`
		Answer   string `json:"last_assistant_message"`
	}](payload)
	kinds := map[string]HookKind{"PreToolUse": HookCallBegan, "PostToolUse": HookCallEnded}
	if event.Subagent == "" {
		kinds["UserPromptSubmit"], kinds["Stop"], kinds["Interrupt"], kinds["SessionEnd"] = HookPrompt, HookTurnEnded, HookInterrupted, HookSessionEnded
	}
	// Codex joins a tool's namespace to its name with nothing between them.
	event.Tool = strings.TrimPrefix(strings.TrimPrefix(event.Tool, "multi_agent_v1"), "collaboration")
	hook := event.hook(kinds[event.Event], codexTools())
	if event.Subagent != "" {
		hook.subagentTranscript, hook.TranscriptPath, hook.Model = hook.TranscriptPath, "", ""
	}
	switch hook.Kind {
	case HookCallEnded:
		hook.Call.Output = responseText(event.Response)
	case HookTurnEnded:
		hook.Answer = event.Answer
	}
	return hook
}

// findCodexExitCode reads the record that Codex writes of a command just before it calls the hook.
func findCodexExitCode(hook *Hook) {
	if hook.Call.Tool != "" {
		return
	}
	file, size := openRegular(cmp.Or(hook.subagentTranscript, hook.TranscriptPath))
	if file == nil {
		return
	}
	defer file.Close()
	end := make([]byte, min(size, codexLookBack))
	n, _ := file.ReadAt(end, size-int64(len(end))) // What was read is searched.
	for _, line := range slices.Backward(bytes.Split(end[:n], []byte("\n"))) {
		if !bytes.Contains(line, []byte(hook.Call.ID)) {
			continue
		}
		item := decode[struct{ Payload struct{ Item codexItem } }](line).Payload.Item
		if item.ID == hook.Call.ID && item.ExitCode != nil {
			hook.Call.ExitCode, hook.Call.Failed = item.ExitCode, *item.ExitCode != 0
			return
		}
	}
}

func readCodexLine(line []byte) transcriptLine {
	record := decode[struct {
		Type, Timestamp string
		Payload         struct {
			Type, Role, Model string
			Content           []struct{ Text string }
			ResponseID        string `json:"response_id"`
			Usage             struct {
				Input  int64 `json:"input_tokens"`
				Cached int64 `json:"cached_input_tokens"`
				Output int64 `json:"output_tokens"`
			}
		}
	}](line)
	read := transcriptLine{timestamp: record.Timestamp}
	switch item := record.Payload; {
	case record.Type == "turn_context":
		read.model = item.Model
	case record.Type == "token_usage_record":
		// The input includes what was cached.
		read.reply = item.ResponseID
		read.usage = events.Usage{InputTokens: item.Usage.Input - item.Usage.Cached, CachedTokens: item.Usage.Cached, OutputTokens: item.Usage.Output}
	case record.Type == "response_item" && item.Type == "message" && item.Role == "assistant":
		for _, part := range item.Content {
			read.text += part.Text
		}
	}
	return read
}

// codexSubagentFiles searches the folders of the turn's first and last day, and the session's own.
// Every thread has a file in sessions/YEAR/MONTH/DAY, whose first line names its session.
func codexSubagentFiles(hook *Hook, began time.Time) (paths []string) {
	own := filepath.Dir(hook.TranscriptPath)
	day := func(at time.Time) string { return filepath.Join(own, "../../..", at.Local().Format("2006/01/02")) }
	for _, dir := range slices.Compact([]string{own, day(began), day(time.Now())}) {
		for _, path := range filesIn(dir, "rollout-*.jsonl") {
			info, err := os.Stat(path)
			if err == nil && path != hook.TranscriptPath && info.ModTime().After(began.Add(-time.Second)) && codexSessionOf(path) == hook.Session {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func codexSessionOf(path string) string {
	file, _ := openRegular(path)
	if file == nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadBytes('\n') // A line that is cut short names no session.
	return decode[struct{ Payload commonHook }](line).Payload.Session
}
