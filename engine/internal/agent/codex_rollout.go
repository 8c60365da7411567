package agent

import (
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/autocode/autocode/events"
)

var (
	failedCommand = lazyRegexp(`(?s)^(?:[^\n]*\n){0,3}?Process exited with code ([1-9]\d{0,2})\n.*?Output:\n(.*)`)
	// sandboxFault finds the sandbox's own error, also inside a JSON string.
	sandboxFault = lazyRegexp(`(?:^|\\n|\n|")((?:bwrap|sandbox-exec): [^\n\\"]*)`)
)

// rollout returns the file in which Codex keeps a session, and its size, which is 0 if there is none.
func (c *codexDriver) rollout(id string) (path string, size int64) {
	if id == "" || strings.ContainsAny(id, `*?[\/`) {
		return "", 0
	}
	names, _ := fs.Glob(os.DirFS(codexHome(c.Env)), "sessions/*/*/*/rollout-*-"+id+".jsonl")
	for _, name := range names {
		path = filepath.Join(codexHome(c.Env), name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, info.Size()
		}
	}
	return "", 0
}

// recoverHidden adds the commands that Codex leaves out of its stream: those
// that fail at once with words like a denial. A review may cite one, and a
// sandbox that cannot start may show in no other way. The file's layout is
// Codex's own affair, so whatever cannot be read is passed over.
func (c *codexDriver) recoverHidden() {
	path, size := c.rollout(c.sessionID)
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if c.Session.ID == "" {
		c.rolloutStart = 0
	}
	commands := map[string]string{}
	records := &lines{overflow: func() {}, each: func(line []byte) {
		var record struct {
			Payload struct {
				Type, Name, Arguments string
				CallID                string `json:"call_id"`
				Output                json.RawMessage
			}
		}
		_ = json.Unmarshal(line, &record)
		switch item := record.Payload; {
		case item.Type == "function_call" && item.Name == "exec_command":
			var arguments struct{ Cmd string }
			_ = json.Unmarshal([]byte(item.Arguments), &arguments)
			commands[item.CallID] = arguments.Cmd
		case strings.HasSuffix(item.Type, "_call_output"):
			c.recoverCall(commands[item.CallID], item.Output)
		}
	}}
	_, _ = io.Copy(records, io.NewSectionReader(file, c.rolloutStart, max(size-c.rolloutStart, 0)))
}

func (c *codexDriver) recoverCall(command string, output json.RawMessage) {
	c.noteSandbox(false, string(output))
	var text string
	if command == "" || c.shown[command] || json.Unmarshal(output, &text) != nil {
		return
	}
	if match := failedCommand().FindStringSubmatch(text); match != nil {
		code, _ := strconv.Atoi(match[1])
		c.emit(events.Entry{Kind: events.EntryTool, Command: command, ExitCode: &code, Output: match[2]})
	}
}
