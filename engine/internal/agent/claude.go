package agent

// claude describes Claude Code.
func claude() Agent {
	return Agent{
		Name:            "claude",
		Package:         "@anthropic-ai/claude-code",
		Tested:          "2.1.328",
		ReportsCost:     true,
		ProjectSettings: []string{".claude/", ".mcp.json", "claude.md", "claude.local.md"},
		Hooks:           claudeHooks(),
		newDriver:       func(d *Dispatch) driver { return &claudeDriver{Dispatch: d} },
		login:           "claude auth login",
		diagnoses:       []diagnosis{{`no conversation found`, lostSessionAdvice}},
	}
}
