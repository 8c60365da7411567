package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/events"
)

var (
	failedCommand = lazyRegexp(`(?s)^(?:[^\n]*\n){0,3}?Process exited with code ([1-9]\d{0,2})\n.*?Output:\n(.*)`)
	// sandboxFault finds the sandbox's own error, also inside a JSON string.
	sandboxFault = lazyRegexp(`(?:^|\\n|\n|")((?:bwrap|sandbox-exec): [^\n\\"]*)`)
	// scriptedCommand finds each call of the shell in code mode, with its command if that is a plain literal.
	scriptedCommand = lazyRegexp(`tools\.exec_command\((?:\s*\{\s*"?cmd"?\s*:\s*("(?:\\.|[^"\\])*"|'[^'\\]*')\s*[,}])?`)
)

// rollout returns the file in which Codex keeps a session, and its size, which is 0 if there is none.
func (c *codexDriver) rollout(id string) (path string, size int64) {
	if id == "" || strings.ContainsAny(id, `*?[\/`) {
		return "", 0
	}
	for _, path := range filesIn(codexHome(c.Env), "sessions/*/*/*/rollout-*-"+id+".jsonl") {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, info.Size()
		}
	}
	return "", 0
}

type codexRecord struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type, Name, Arguments, Input, Model string
		CallID                              string `json:"call_id"`
		Output                              json.RawMessage
		Item                                struct {
			Type     string
			Command  []string
			Output   string `json:"aggregated_output"`
			ExitCode *int   `json:"exit_code"`
		}
		Usage codexUsage
	}
}

// readRollout adds what Codex leaves out of its stream: the model, the tokens of a turn that failed, its subagents,
// and the commands that fail at once with words like a denial. A review may cite one of those, and a sandbox that cannot
// start may show in no other way. The file's layout is Codex's own affair, so whatever cannot be read is passed over.
func (c *codexDriver) readRollout() {
	path, _ := c.rollout(c.sessionID)
	if path == "" {
		return
	}
	if c.Session.ID == "" {
		c.rolloutStart = 0
	}
	var used events.Usage
	commands := map[string][]string{}
	eachRecord(path, c.rolloutStart, func(record codexRecord) {
		switch item := record.Payload; {
		case record.Type == "turn_context":
			c.model = cmp.Or(item.Model, c.model)
		case record.Type == "token_usage_record":
			used = used.Add(item.Usage.tokens())
		case item.Type == "function_call" && item.Name == "exec_command":
			commands[item.CallID] = []string{decode[struct{ Cmd string }]([]byte(item.Arguments)).Cmd}
		case item.Type == "custom_tool_call" && item.Name == "exec":
			commands[item.CallID] = scriptedCommands(item.Input)
		case strings.HasSuffix(item.Type, "_call_output"):
			c.recoverCalls(commands[item.CallID], item.Output)
		}
	})
	if !c.completed || used.Tokens() > 0 { // The stream's counts also cover the turns that a fork took over.
		c.setUsage(used)
	}
	for _, path := range codexSubagentFiles(&Hook{TranscriptPath: path, Session: c.sessionID}, c.began) {
		eachRecord(path, 0, c.addSubagent)
	}
}

func (c *codexDriver) addSubagent(record codexRecord) {
	switch item := record.Payload.Item; {
	case record.Timestamp.Before(c.began):
	case record.Type == "token_usage_record":
		c.delegated = c.delegated.Add(record.Payload.Usage.tokens())
	case record.Payload.Type == "item_completed" && item.Type == "CommandExecution":
		c.emit(events.Entry{Kind: events.EntryTool, Command: shell.Unwrap(shell.Join(item.Command)), ExitCode: item.ExitCode, Output: item.Output})
	}
}

// scriptedCommands lists the commands of a script in order. One that the script computes is empty.
func scriptedCommands(script string) (commands []string) {
	for _, call := range scriptedCommand().FindAllStringSubmatch(script, -1) {
		if strings.HasPrefix(call[1], "'") {
			commands = append(commands, strings.Trim(call[1], "'"))
		} else {
			commands = append(commands, decode[string]([]byte(call[1])))
		}
	}
	return commands
}

// recoverCalls pairs the commands of one call with their results. A script that does not show the result of each gives none.
func (c *codexDriver) recoverCalls(commands []string, output json.RawMessage) {
	c.noteSandbox(false, string(output))
	type result struct {
		ExitCode *int `json:"exit_code"`
		Output   string
	}
	var results []result
	if match := failedCommand().FindStringSubmatch(decode[string](output)); match != nil {
		code, _ := strconv.Atoi(match[1])
		results = append(results, result{&code, match[2]})
	}
	for _, part := range decode[[]struct{ Text string }](output) {
		if shown := decode[result]([]byte(part.Text)); shown.ExitCode != nil {
			c.noteSandbox(false, shown.Output)
			results = append(results, shown)
		}
	}
	if len(results) != len(commands) {
		return
	}
	for n, command := range commands {
		if command != "" && !c.shown[command] && *results[n].ExitCode != 0 {
			c.emit(events.Entry{Kind: events.EntryTool, Command: command, ExitCode: results[n].ExitCode, Output: results[n].Output})
		}
	}
}
