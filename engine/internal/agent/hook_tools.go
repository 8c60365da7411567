package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/events"
)

// toolSet sorts an agent's tools by name. Any other tool may write.
type toolSet struct {
	shell                string
	readOnly, delegating []string
	// editing tools write only the files that they name.
	editing []string
}

// call describes a call from its input.
func (t toolSet) call(name string, input []byte) Call {
	entry := toolCall(name, input)
	call := Call{
		Tool: entry.Tool, Command: entry.Command, Input: input,
		ReadOnly: slices.Contains(t.readOnly, name), Delegates: slices.Contains(t.delegating, name),
	}
	if name == t.shell {
		call.Tool, call.ReadOnly = "", shell.OnlyReads(call.Command)
	}
	named := decode[struct {
		Command, PatchText           string
		Description, Prompt, Message string
		FilePath, Path               string
		SnakeFilePath                string `json:"file_path"`
		NotebookPath                 string `json:"notebook_path"`
	}](input)
	if path := cmp.Or(named.SnakeFilePath, named.FilePath, named.NotebookPath, named.Path); path != "" {
		call.Paths = []string{path}
	}
	if patched := patchPaths(cmp.Or(named.PatchText, named.Command)); patched != nil {
		call.Paths = patched
		if call.Tool != "" {
			call.Command = strings.Join(patched, ", ")
		}
	}
	if call.Delegates {
		call.Command = cmp.Or(named.Description, named.Prompt, named.Message, call.Command)
	}
	return call
}

// patchPaths lists the files that a patch in the format of apply_patch adds, changes, moves or deletes.
func patchPaths(patch string) (paths []string) {
	_, patch, _ = strings.Cut(patch, "*** Begin Patch")
	for line := range strings.Lines(patch) {
		switch header, path, _ := strings.Cut(line, ": "); header {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			if path = strings.TrimSpace(path); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// responseText returns a tool's result for a person to read. It is a string,
// a list of text blocks, or else JSON that is shown as it is.
func responseText(response json.RawMessage) string {
	var text string
	if len(response) == 0 || json.Unmarshal(response, &text) == nil {
		return text
	}
	var texts []string
	for _, block := range decode[[]struct{ Text string }](response) {
		if block.Text != "" {
			texts = append(texts, block.Text)
		}
	}
	return cmp.Or(strings.Join(texts, "\n"), string(response))
}

// EditsFiles reports whether a tool of any agent writes only the files that its input names.
func EditsFiles(tool string) bool {
	return slices.ContainsFunc(All(), func(agent Agent) bool { return slices.Contains(agent.Hooks.tools.editing, tool) })
}

// RecordedCall describes a call again from what a transcript kept of it.
func RecordedCall(agent string, entry events.Entry) Call {
	tools := hookFormat(agent).tools
	return tools.call(cmp.Or(entry.Tool, tools.shell), []byte(entry.Input))
}

// noteBackground marks a command whose input asks for the background, in the words of Gemini CLI and Qwen Code.
func (c *Call) noteBackground() {
	if input := decode[struct {
		Background bool `json:"is_background"`
	}](c.Input); input.Background && c.Tool == "" && !c.Failed {
		c.Background = c.ID
	}
}

func (c *Call) setExitCode(digits string) {
	if code, err := strconv.Atoi(digits); err == nil {
		c.ExitCode, c.Failed = &code, code != 0
	}
}
