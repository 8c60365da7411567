package agent

// gemini describes the Gemini CLI.
func gemini() Agent {
	return Agent{
		Name:            "gemini",
		Package:         "@google/gemini-cli",
		ProjectSettings: []string{".gemini/", "gemini.md"},
		Hooks:           geminiHooks(),
	}
}
