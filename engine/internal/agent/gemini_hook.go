package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/events"
)

func geminiHooks() HookFormat {
	files := []string{"./.gemini/settings.json", "settings.json"}
	return HookFormat{
		// The variable replaces the home folder, and not the folder of settings itself.
		Folder: func(env []string) string {
			return filepath.Join(cmp.Or(environ.Get(env, "GEMINI_CLI_HOME"), environ.Get(env, "HOME")), ".gemini")
		},
		File:           "settings.json",
		Events:         hookEvents(60_000, "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"),
		OffSwitches:    []Setting{{"/hooksConfig/enabled", "false", files}},
		OffSwitchOf:    func(h Handler) Setting { return Setting{"/hooksConfig/disabled", jsonString(h.Name), files} },
		AllowsComments: true,
		Advice:         "Gemini CLI runs hooks only in a folder that you trust. Trust this one when it asks, or in /permissions.",

		tools:                  geminiTools(),
		read:                   readGeminiHook,
		readLine:               readGeminiLine,
		answerHoldsAllMessages: true,
		subagentFiles: func(hook *Hook, _ time.Time) []string {
			return filesIn(filepath.Join(filepath.Dir(hook.TranscriptPath), filepath.Base(hook.Session)), "*.jsonl")
		},
	}
}

func geminiTools() toolSet {
	return toolSet{
		shell: "run_shell_command",
		readOnly: []string{
			"read_file", "read_many_files", "list_directory", "glob", "grep_search", "web_fetch", "google_web_search", "ask_user",
			"write_todos", "update_topic", "activate_skill", "list_background_processes", "read_background_output", "complete_task",
		},
		delegating: []string{"invoke_agent"},
		editing:    []string{"write_file", "replace"},
	}
}

func readGeminiHook(payload []byte) Hook {
	event := decode[struct {
		commonHook
		Answer string `json:"prompt_response"`
	}](payload)
	kinds := map[string]HookKind{
		"BeforeAgent": HookPrompt, "BeforeTool": HookCallBegan, "AfterTool": HookCallEnded,
		"AfterAgent": HookTurnEnded, "SessionEnd": HookSessionEnded,
	}
	hook := event.hook(kinds[event.Event], geminiTools())
	switch hook.Kind {
	case HookCallEnded:
		result := decode[struct {
			LLMContent json.RawMessage
			Error      struct{ Message string }
		}](event.Response)
		hook.Call.Output, hook.Call.Failed = cmp.Or(result.Error.Message, responseText(result.LLMContent)), result.Error.Message != ""
		if hook.Call.Tool == "" && !hook.Call.Failed {
			readGeminiShellResult(&hook.Call)
			hook.Call.noteBackground()
		}
	case HookTurnEnded:
		hook.Answer = event.Answer
	}
	return hook
}

// readGeminiShellResult takes apart the text that the model is shown: the output, and then one line for each
// fact. An exit code of 0 has no line. Other text, as for a command that went to the background, is left as it is.
func readGeminiShellResult(call *Call) {
	text := strings.TrimSuffix(strings.TrimPrefix(call.Output, "<untrusted_context>\n"), "\n</untrusted_context>")
	text, ran := strings.CutPrefix(text, "Output: ")
	if call.Output = text; !ran {
		return
	}
	cutFact := func(name string) (value string) {
		at := strings.LastIndexByte(call.Output, '\n')
		value, found := strings.CutPrefix(call.Output[at+1:], name+": ")
		if at < 0 || !found {
			return ""
		}
		call.Output = call.Output[:at]
		return value
	}
	cutFact("Process Group PGID")
	cutFact("Background PIDs")
	signal := cutFact("Signal")
	if code, err := strconv.Atoi(cmp.Or(cutFact("Exit Code"), "0")); err == nil && signal == "" {
		call.ExitCode = &code
	}
	if call.Failed = call.ExitCode == nil || *call.ExitCode != 0; call.Output == "(empty)" {
		call.Output = ""
	}
}

// readGeminiLine reads a reply, which is written again whenever one of its calls moves on.
// What Gemini CLI itself says in the model's place has a list as its content, and so is left out.
func readGeminiLine(line []byte) transcriptLine {
	record := decode[struct {
		ID, Type, Timestamp, Model, Content string
		Tokens                              struct{ Input, Cached, Output, Thoughts, Tool int64 }
	}](line)
	read := transcriptLine{timestamp: record.Timestamp}
	if tokens := record.Tokens; record.Type == "gemini" {
		read.reply, read.model, read.text = record.ID, record.Model, record.Content
		read.usage = events.Usage{InputTokens: tokens.Input - tokens.Cached + tokens.Tool, CachedTokens: tokens.Cached, OutputTokens: tokens.Output + tokens.Thoughts}
	}
	return read
}
