package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

// geminiReader is a policy that leaves only the tools that read.
const geminiReader = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`

// geminiDriver drives `gemini --output-format stream-json`.
type geminiDriver struct {
	*Dispatch
	// saying is the message that is arriving in pieces, and reply the last whole one if no call has followed it.
	saying    strings.Builder
	reply     string
	succeeded bool
	chat      geminiChat
}

func (g *geminiDriver) invoke(_ context.Context, scratch string) (Invocation, error) {
	if g.Session.ID != "" && g.Session.Dir != "" && g.Session.Dir != g.Dir {
		g.startAfresh("it ran in another directory, and Gemini CLI keeps its sessions by directory")
	}
	g.sessionDir = g.Dir
	g.openChat(g.Session.ID)
	var folders []string
	if g.Dir != g.Workspace {
		folders = append(folders, g.Workspace)
	}
	access, err := []string{"--approval-mode", "yolo"}, error(nil)
	if !g.Stage.Writable() {
		// An administrator's own policies make it ignore the first flag. The second still outranks the user's settings.
		policy := filepath.Join(scratch, "reader.toml")
		access = []string{"--approval-mode", "default", "--admin-policy", policy, "--policy", policy, "--extensions", "none", "--allowed-mcp-server-names", "autocode-none"}
		err = os.WriteFile(policy, []byte(geminiReader), 0o600)
		folders = append(folders, g.dependencySources()...)
	}
	for _, folder := range folders {
		access = append(access, "--include-directories", folder)
	}
	args := slices.Concat([]string{"--output-format", "stream-json"}, access, option("--model", g.Route.Model), option("--resume", g.Session.ID))
	return Invocation{Args: args, Stdin: escapeMentions(g.Prompt)}, err
}

// escapeMentions keeps Gemini CLI from taking @Test in a patch for a file to attach, and from putting that file's name in its place.
func escapeMentions(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	return strings.ReplaceAll(prompt, "@", `\@`) + "\nEach at sign above has one backslash put before it, for transport. Read it, and write it, without.\n"
}

type geminiEvent struct {
	Type, Role, Content, Model string
	SessionID                  string `json:"session_id"`
	ToolName                   string `json:"tool_name"`
	ToolID                     string `json:"tool_id"`
	Parameters                 json.RawMessage
	Status, Output, Message    string
	Error                      struct{ Message string }
	Stats                      struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Cached int64
	}
}

func (g *geminiDriver) read(line []byte) bool {
	var event geminiEvent
	if json.Unmarshal(line, &event) != nil {
		return false
	}
	if event.Type == "message" {
		if event.Role == "assistant" { // The other is the prompt.
			g.saying.WriteString(event.Content)
			g.lastError = ""
		}
		return true
	}
	g.endMessage()
	switch event.Type {
	case "init":
		g.setSession(event.SessionID)
	case "tool_use":
		g.reply = ""
		g.callBegan(event.ToolID, geminiCall(event.ToolName, event.Parameters))
	case "tool_result":
		return g.toolResult(event)
	case "error":
		g.noteError(event.Message)
	case "result":
		// The input includes what was cached, and only the total includes reasoning.
		stats := event.Stats
		g.setUsage(events.Usage{InputTokens: stats.Input - stats.Cached, CachedTokens: stats.Cached, OutputTokens: stats.Total - stats.Input})
		// A loop that it broke off, or a limit on turns, is an error that a success follows.
		g.noteError(event.Error.Message)
		g.succeeded = event.Status == "success" && g.lastError == ""
	default:
		return false
	}
	return true
}

func (g *geminiDriver) endMessage() {
	if g.saying.Len() > 0 {
		g.reply = g.saying.String()
		g.saying.Reset()
		g.addMessage(g.reply)
	}
}

func geminiCall(name string, input json.RawMessage) events.Entry {
	entry := toolCall(name, input)
	if name == geminiTools().shell {
		entry.Tool = ""
	}
	return entry
}

func (g *geminiDriver) toolResult(event geminiEvent) bool {
	entry, ok := g.callEnded(event.ToolID)
	if !ok {
		return false
	}
	entry.Output = cmp.Or(event.Error.Message, event.Output)
	if entry.Tool == "" && event.Status != "success" {
		entry.Tool = geminiTools().shell // It was refused, and a command that never ran earns no receipt.
	} else if entry.Tool == "" {
		entry.ExitCode = g.exitCode(event.ToolID)
	}
	g.emit(entry)
	return true
}

func (g *geminiDriver) finish() (string, error) {
	g.endMessage()
	g.readChat()
	switch {
	case !g.succeeded:
		return "", errors.New("gave no successful result")
	case strings.TrimSpace(g.reply) == "":
		return "", errors.New("gave no final message")
	}
	return g.reply, nil
}
