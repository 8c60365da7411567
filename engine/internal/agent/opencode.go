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
		Private: Private{
			Config: []string{"opencode"}, Data: []string{"opencode"}, Variables: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
			Logins: []string{"**/.opencode/auth.json", "**/.local/share/opencode/auth.json"},
		},
		Hooks:     opencodeHooks(),
		newDriver: func(d *Dispatch) driver { return &opencodeDriver{Dispatch: d, waits: map[string]*time.Timer{}} },
		login:     "opencode auth login",
	}
}
