package agent

// claude describes Claude Code.
func claude() Agent {
	return Agent{
		Name:            "claude",
		Package:         "@anthropic-ai/claude-code",
		Tested:          "2.1.358",
		ReportsCost:     true,
		ProjectSettings: []string{".claude/", ".mcp.json", "claude.md", "claude.local.md"},
		Private: Private{
			Home: []string{".claude", ".claude.json", ".claude.json.backup"}, Config: []string{"claude", "Claude"}, Variables: []string{"CLAUDE_CONFIG_DIR"},
			Personal: []string{"CLAUDE.local.md", "**/.claude/settings.local.json"}, Worktrees: []string{"**/.claude/worktrees/"},
			Logins: []string{".claude.json", "**/.claude/.credentials.json"},
		},
		Hooks: claudeHooks(),
		Conversations: Conversations{
			resume: []string{"claude", "--resume"}, start: []string{"claude"},
			// A prompt is put in the queue before its own line is written, and must not be left waiting there.
			// The cost so far is the original's.
			shorten: logCopy{
				reply: "assistant", path: besideOriginal, startsPrompt: startsClaudePrompt, moves: true, leaveOut: []string{"queue-operation", "cost-state"},
			}.shorten,
		},
		newDriver: func(d *Dispatch) driver { return &claudeDriver{Dispatch: d} },
		login:     "claude auth login",
		diagnoses: []diagnosis{{`no conversation found`, lostSessionAdvice}},
	}
}
