package agent

// claude describes Claude Code.
func claude() Agent {
	return Agent{
		Name:            "claude",
		Package:         "@anthropic-ai/claude-code",
		Tested:          "2.1.328",
		ReportsCost:     true,
		ProjectSettings: []string{".claude/", ".mcp.json", "claude.md", "claude.local.md"},
		Private: Private{
			Home: []string{".claude", ".claude.json", ".claude.json.backup"}, Config: []string{"claude", "Claude"}, Variables: []string{"CLAUDE_CONFIG_DIR"},
			Personal: []string{"CLAUDE.local.md", "**/.claude/settings.local.json"}, Worktrees: []string{"**/.claude/worktrees/"},
			Logins: []string{".claude.json", "**/.claude/.credentials.json"},
		},
		Hooks:     claudeHooks(),
		newDriver: func(d *Dispatch) driver { return &claudeDriver{Dispatch: d} },
		login:     "claude auth login",
		diagnoses: []diagnosis{{`no conversation found`, lostSessionAdvice}},
	}
}
