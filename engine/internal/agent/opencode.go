package agent

import "time"

// opencode describes OpenCode.
func opencode() Agent {
	return Agent{
		Name:            "opencode",
		Package:         "opencode-ai",
		Tested:          "1.18.33",
		ReportsCost:     true,
		ProjectSettings: []string{".opencode/", "opencode.json", "opencode.jsonc", "agents.md"},
		Hooks:           opencodeHooks(),
		newDriver:       func(d *Dispatch) driver { return &opencodeDriver{Dispatch: d, waits: map[string]*time.Timer{}} },
		login:           "opencode auth login",
	}
}
