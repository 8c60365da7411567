package agent

import (
	"path/filepath"
	"time"
)

// gemini describes the Gemini CLI.
func gemini() Agent {
	return Agent{
		Name:            "gemini",
		Package:         "@google/gemini-cli",
		Tested:          "0.72.0",
		ProjectSettings: []string{".gemini/", "gemini.md"},
		Private: Private{
			Home: []string{".gemini"}, Logins: []string{"**/.gemini/oauth_creds.json"},
		},
		Hooks: geminiHooks(),
		Conversations: Conversations{
			resume: []string{"gemini", "--resume"}, start: []string{"gemini", "--prompt-interactive"}, tiedToFolder: true,
			shorten: logCopy{reply: "gemini", path: func(original, id string) string {
				return filepath.Join(filepath.Dir(original), time.Now().UTC().Format("session-2006-01-02T15-04-")+id[:plausibleID]+".jsonl")
			}}.shorten,
		},
		newDriver: func(d *Dispatch) driver { return &geminiDriver{Dispatch: d} },
		login:     "gemini",
		diagnoses: []diagnosis{
			{`trusted (directory|folder)`, "Start `gemini` in this folder once and trust it, or set GEMINI_CLI_TRUST_WORKSPACE=true."},
			{`error resuming session`, lostSessionAdvice},
		},
	}
}
