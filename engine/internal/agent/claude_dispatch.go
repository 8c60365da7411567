package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// loginAttempts is how often a rejected key is tried. Claude Code itself would go on for minutes.
const loginAttempts = 3

// claudeDriver drives `claude -p --output-format stream-json`.
type claudeDriver struct {
	*Dispatch
	reply string
	// structured is the last structured output. A later result may be only a remark on a task that has ended.
	structured string
	// rejection is what was wrong with the last structured output that did not fit.
	rejection string
	succeeded bool
	// counted is the last message whose tokens are in the usage. A message comes once for each of its blocks.
	counted string
	// settled is the tokens of the results so far.
	settled events.Usage
}

type claudeEvent struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Message       struct {
		ID, Model string
		Content   []claudeBlock
		Usage     claudeUsage
	}
	ToolResult json.RawMessage `json:"tool_use_result"`

	Attempt     int
	RetryDelay  int64 `json:"retry_delay_ms"`
	Error       json.RawMessage
	ErrorStatus int `json:"error_status"`

	IsError    *bool `json:"is_error"`
	Result     string
	Errors     []string
	Structured json.RawMessage `json:"structured_output"`
	Usage      claudeUsage
	Cost       float64 `json:"total_cost_usd"`
}

type claudeBlock struct {
	Type, Text, Thinking, ID, Name string
	Input, Content                 json.RawMessage
	ToolUseID                      string `json:"tool_use_id"`
	IsError                        bool   `json:"is_error"`
}

type claudeUsage struct {
	Input        int64 `json:"input_tokens"`
	CacheWritten int64 `json:"cache_creation_input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	Output       int64 `json:"output_tokens"`
	// Iterations are the requests behind a reply, and Type is the kind of one.
	Iterations []claudeUsage
	Type       string
}

func (u claudeUsage) tokens() events.Usage {
	used := events.Usage{InputTokens: u.Input + u.CacheWritten, CachedTokens: u.CacheRead, OutputTokens: u.Output}
	for _, part := range u.Iterations {
		if part.Type == "advisor_message" || part.Type == "compaction" { // The reply's own counts leave these out.
			used = used.Add(part.tokens())
		}
	}
	return used
}

func (c *claudeDriver) read(line []byte) bool {
	var event claudeEvent
	err := json.Unmarshal(line, &event)
	c.setSession(event.SessionID)
	switch kind := cmp.Or(event.Subtype, event.Type); {
	case isClaudeProgress(kind):
		return true
	case err != nil:
		return false
	case kind == "api_retry":
		c.retrying(event)
		return true
	case event.Type == "assistant" || event.Type == "user":
		return c.message(event)
	case event.Type == "result":
		c.result(event)
		return true
	}
	return false
}

// isClaudeProgress reports whether a type or subtype of event tells only of the user's machine, or of what another event tells in full.
func isClaudeProgress(kind string) bool {
	switch kind {
	case "init", "status", "keep_alive", "rate_limit_event", "thinking_tokens", "tool_progress", "tool_use_summary", "permission_denied",
		"task_started", "task_progress", "task_updated", "task_notification", "background_tasks_changed", "session_state_changed",
		"hook_started", "hook_progress", "hook_response":
		return true
	}
	return false
}

func (c *claudeDriver) retrying(event claudeEvent) {
	text := fmt.Sprintf("attempt %d to reach the model failed with %s", event.Attempt, event.Error)
	if event.ErrorStatus != 0 {
		text += fmt.Sprintf(" (HTTP %d)", event.ErrorStatus)
	}
	c.noteError(text)
	const unauthorized = 401 // Importing net/http for its name would slow the start of every command.
	if event.ErrorStatus == unauthorized && event.Attempt >= loginAttempts {
		c.stop(errors.New("its credentials are rejected"))
	} else if rateLimited().MatchString(text) && event.RetryDelay > int64(c.patience()/time.Millisecond) {
		c.stop(errLongWait)
	}
}

func (c *claudeDriver) message(event claudeEvent) bool {
	if event.Type == "assistant" {
		c.lastError = ""
		if model := event.Message.Model; model != "" && model != "<synthetic>" { // The latter is Claude Code's own word.
			c.model = model
		}
		if event.Message.ID != c.counted {
			c.counted = event.Message.ID
			c.setUsage(c.usage.Add(event.Message.Usage.tokens())) // An estimate, until the result.
		}
	}
	known := len(event.Message.Content) > 0
	for _, block := range event.Message.Content {
		switch {
		case block.Type == "text" && event.Type == "assistant":
			c.addMessage(block.Text)
		case block.Type == "text":
			c.addText(block.Text)
		case block.Type == "thinking" || block.Type == "redacted_thinking":
			if block.Thinking != "" {
				c.addText("Thinking: " + block.Thinking)
			}
		case block.Type == "tool_use":
			entry := toolCall(block.Name, block.Input)
			if block.Name == "Bash" {
				entry.Tool = ""
			}
			c.callBegan(block.ID, entry)
		case block.Type == "tool_result":
			known = c.toolResult(block, event.ToolResult) && known
		default:
			known = false
		}
	}
	return known
}

func (c *claudeDriver) toolResult(block claudeBlock, details json.RawMessage) bool {
	entry, ok := c.callEnded(block.ToolUseID)
	if !ok {
		return false
	}
	var parts []struct{ Type, Text string }
	if json.Unmarshal(block.Content, &entry.Output) != nil && json.Unmarshal(block.Content, &parts) == nil {
		var texts []string
		for _, part := range parts {
			texts = append(texts, cmp.Or(part.Text, "["+part.Type+"]"))
		}
		entry.Output = strings.Join(texts, "\n")
	}
	if entry.Tool == "StructuredOutput" && block.IsError {
		c.rejection = entry.Output
	}
	if entry.Tool == "" {
		// There is no field for the exit code. These two mean that success does not imply 0.
		var shell struct{ BackgroundTaskID, ReturnCodeInterpretation string }
		_ = json.Unmarshal(details, &shell) // The details of a failure are a string.
		var code int
		if _, err := fmt.Sscanf(entry.Output, "Exit code %d", &code); block.IsError && err == nil {
			_, entry.Output, _ = strings.Cut(entry.Output, "\n")
			entry.ExitCode = &code
		} else if block.IsError {
			entry.Tool = "Bash" // It was refused, and a command that never ran earns no receipt.
		} else if shell.BackgroundTaskID+shell.ReturnCodeInterpretation == "" {
			entry.ExitCode = new(0)
		}
	}
	c.emit(entry)
	return true
}

func (c *claudeDriver) result(event claudeEvent) {
	// The tokens are this call's, but the cost covers the whole session.
	c.settled = c.settled.Add(event.Usage.tokens())
	usage := c.settled
	if usage.CostUSD = event.Cost - c.Session.Totals.CostUSD; usage.CostUSD < 0 {
		usage.CostUSD = event.Cost
	}
	c.setUsage(usage)
	// An API failure has the subtype "success" too.
	c.succeeded = event.IsError != nil && !*event.IsError && !strings.HasPrefix(event.Subtype, "error")
	c.reply, c.lastError = event.Result, ""
	if len(event.Structured) > 0 && string(event.Structured) != "null" {
		c.structured = string(event.Structured)
	}
	if !c.succeeded {
		c.noteError(cmp.Or(strings.Join(event.Errors, "; "), event.Result, event.Subtype))
	}
	c.overBudget, c.invalid = event.Subtype == "error_max_budget_usd", ""
	if event.Subtype == "error_max_structured_output_retries" {
		c.invalid = "no report fitted the schema: " + cmp.Or(c.rejection, c.lastError)
	}
}

func (c *claudeDriver) finish() (string, error) {
	switch {
	case !c.succeeded:
		return "", errors.New("gave no successful result")
	case c.structured != "":
		return c.structured, nil
	case strings.TrimSpace(c.reply) == "":
		return "", errors.New("gave no final message")
	}
	return c.reply, nil
}
