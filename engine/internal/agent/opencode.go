package agent

import "time"

// opencode describes OpenCode.
func opencode() Agent {
	return Agent{
		Name:            "opencode",
		Package:         "opencode-ai",
		Tested:          "1.19.5",
		ReportsCost:     true,
		ProjectSettings: []string{".opencode/", "opencode.json", "opencode.jsonc", "agents.md"},
		Private: Private{
			Config: []string{"opencode"}, Data: []string{"opencode"}, Variables: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
			Logins: []string{"**/.opencode/auth.json", "**/.local/share/opencode/auth.json"},
		},
		Hooks: opencodeHooks(),
		Conversations: Conversations{
			resume: []string{"opencode", "--session"}, start: []string{"opencode", "--prompt"}, tiedToFolder: true, shorten: shortenOpencodeSession,
		},
		newDriver: func(d *Dispatch) driver { return &opencodeDriver{Dispatch: d, waits: map[string]*time.Timer{}} },
		login:     "opencode auth login",
	}
}
