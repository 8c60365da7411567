package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

func (c *claudeDriver) invoke(context.Context, string) (Invocation, error) {
	access := []string{"--permission-mode", "acceptEdits", "--tools", "Read,Grep,Glob,Edit,Write,Bash", "--allowedTools", "Bash"}
	if !c.Stage.Writable() {
		// --tools does not govern MCP servers or hooks, and either may write.
		access = []string{"--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config", "--settings", c.readerSettings()}
	}
	if c.Dir != c.Workspace {
		access = append(access, "--add-dir", c.Workspace)
	}
	var budget string
	if c.Budget > 0 {
		budget = strconv.FormatFloat(c.Budget, 'f', -1, 64)
	}
	args := slices.Concat([]string{"-p", "--output-format", "stream-json", "--verbose"}, access,
		option("--model", c.Route.Model), option("--effort", c.Route.Effort), option("--max-budget-usd", budget),
		option("--json-schema", string(c.Schema)), option("--resume", c.Session.ID))
	// Claude Code would wait ten minutes for a server that it had started in the background.
	return Invocation{Args: args, Env: []string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"}, Stdin: c.Prompt}, nil
}

// readerSettings turns hooks off, and opens all but credentials to reading, since a dependency can be anywhere.
func (c *claudeDriver) readerSettings() string {
	var settings struct {
		DisableAllHooks bool `json:"disableAllHooks"`
		Permissions     struct {
			Allow []string `json:"allow"`
			Deny  []string `json:"deny,omitempty"`
		} `json:"permissions"`
	}
	settings.DisableAllHooks, settings.Permissions.Allow = true, []string{"Read(//**)"}
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "(", `\(`, ")", `\)`)
	for _, path := range c.Credentials {
		// An absolute path has two slashes, and a rule for a folder covers what it holds.
		rule := "Read(/" + literal.Replace(path)
		if path == c.agent.Hooks.Folder(c.Env) { // Claude Code puts long results below it, for the model to read.
			rule += "/*.json"
		}
		settings.Permissions.Deny = append(settings.Permissions.Deny, rule+")")
	}
	encoded, _ := json.Marshal(settings) // It holds only strings.
	return string(encoded)
}
