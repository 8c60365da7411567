package agent

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/events"
)

// codexDriver drives `codex exec --json`.
type codexDriver struct {
	*Dispatch
	reply     string
	completed bool
	// sandboxError is what the sandbox said when it could not start. It counts unless something worked.
	sandboxError string
	worked       bool
	// shown holds the commands that the stream told of.
	shown map[string]bool
	// rolloutStart is where this dispatch begins in the session's file.
	rolloutStart int64
}

type codexItem struct {
	ID, Type, Text, Status, Command, Query, Server, Tool string
	Output                                               string `json:"aggregated_output"`
	ExitCode                                             *int   `json:"exit_code"`
	Changes                                              []struct{ Path, Kind string }
	Arguments, Result, Error                             json.RawMessage
}

type codexUsage struct {
	// Input includes what was cached.
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (u codexUsage) tokens() events.Usage {
	return events.Usage{InputTokens: u.Input - u.Cached, CachedTokens: u.Cached, OutputTokens: u.Output}
}

func (c *codexDriver) read(line []byte) bool {
	var event struct {
		Type, Message string
		ThreadID      string `json:"thread_id"`
		Item          codexItem
		Error         struct{ Message string }
		Usage         codexUsage
	}
	if json.Unmarshal(line, &event) != nil {
		return false
	}
	switch event.Type {
	case "thread.started":
		c.setSession(event.ThreadID)
	case "turn.started":
		c.completed, c.reply = false, ""
	case "item.started":
		entry, ok := event.Item.call()
		if ok {
			c.callBegan(event.Item.ID, entry)
		}
		return ok
	case "item.completed":
		return c.itemCompleted(event.Item)
	case "turn.completed":
		c.completed, c.lastError = true, ""
		c.setUsage(since(c.Session.Totals, event.Usage.tokens())) // The counts cover the whole thread.
	case "turn.failed":
		c.completed, c.lastError = false, event.Error.Message
		return false
	case "error": // Codex may yet recover.
		c.lastError = event.Message
		return false
	default:
		return false
	}
	return true
}

// since returns the tokens between two running totals. A total that fell has started again.
func since(before, now events.Usage) events.Usage {
	if now.InputTokens < before.InputTokens || now.CachedTokens < before.CachedTokens || now.OutputTokens < before.OutputTokens {
		return now
	}
	return now.Add(events.Usage{InputTokens: -before.InputTokens, CachedTokens: -before.CachedTokens, OutputTokens: -before.OutputTokens})
}

func (c *codexDriver) itemCompleted(item codexItem) bool {
	if item.Type == "agent_message" {
		c.reply = item.Text
		c.addMessage(item.Text)
		return true
	}
	entry, ok := item.call()
	if !ok {
		return false
	}
	c.callEnded(item.ID)
	if item.Type == "command_execution" || item.Type == "file_change" {
		c.shown[entry.Command] = true
		c.noteSandbox(item.Status == "completed", item.Output)
	}
	c.emit(entry)
	return true
}

// noteSandbox takes note of how a command or patch fared in the sandbox.
func (c *codexDriver) noteSandbox(succeeded bool, output string) {
	c.worked = c.worked || succeeded
	if c.worked {
		return
	}
	if fault := sandboxFault().FindStringSubmatch(output); fault != nil {
		c.sandboxError = fault[1]
	}
}

func (item codexItem) call() (events.Entry, bool) {
	entry := events.Entry{Kind: events.EntryTool, Tool: item.Type}
	switch item.Type {
	case "command_execution":
		entry.Command, entry.ExitCode, entry.Output = shell.Unwrap(item.Command), item.ExitCode, item.Output
		if item.Status != "declined" { // A command that never ran earns no receipt.
			entry.Tool = ""
		}
	case "file_change":
		var changes []string
		for _, change := range item.Changes {
			changes = append(changes, change.Kind+" "+change.Path)
		}
		entry.Command, entry.Output = strings.Join(changes, ", "), item.Status
	case "mcp_tool_call":
		entry = toolCall(item.Server+"."+item.Tool, item.Arguments)
		entry.Output = string(item.Result)
		if item.Status == "failed" && len(item.Error) > 0 && string(item.Error) != "null" {
			entry.Output = string(item.Error)
		}
	case "web_search":
		entry.Command = item.Query
	default:
		return entry, false
	}
	return entry, true
}

func (c *codexDriver) finish() (string, error) {
	c.readRollout()
	switch {
	case !c.completed:
		return "", errors.New("its turn did not complete")
	case c.sandboxError != "" && !c.worked:
		c.lastError = c.sandboxError
		return "", errors.New("it could run no command")
	case strings.TrimSpace(c.reply) == "":
		return "", errors.New("gave no final message")
	}
	return c.reply, nil
}
