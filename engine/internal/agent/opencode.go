package agent

// opencode describes OpenCode.
func opencode() Agent {
	return Agent{
		Name:            "opencode",
		Package:         "opencode-ai",
		ProjectSettings: []string{".opencode/", "opencode.json", "opencode.jsonc", "agents.md"},
		Hooks:           opencodeHooks(),
		newDriver:       func(d *Dispatch) driver { return &opencodeDriver{Dispatch: d} },
		login:           "opencode auth login",
	}
}
