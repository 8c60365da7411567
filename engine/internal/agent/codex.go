package agent

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
)

const codexSandboxAdvice = "Its sandbox does not work here. On Linux, allow unprivileged user namespaces; or choose another provider."

// codex describes the Codex CLI.
func codex() Agent {
	return Agent{
		Name:            "codex",
		Package:         "@openai/codex",
		Tested:          "0.177.4",
		ProjectSettings: []string{".codex/", ".agents/", "agents.md", "agents.override.md"},
		Private: Private{
			Home: []string{".codex"}, Variables: []string{"CODEX_HOME"}, Logins: []string{"**/.codex/auth.json"},
		},
		Hooks:         codexHooks(),
		Conversations: Conversations{resume: []string{"codex", "resume"}, start: []string{"codex"}, shorten: forkCodexThread},
		newDriver:     func(d *Dispatch) driver { return &codexDriver{Dispatch: d, shown: map[string]bool{}} },
		login:         "codex login",
		diagnoses:     []diagnosis{{`bwrap:|sandbox-exec:`, codexSandboxAdvice}, {`no rollout found`, lostSessionAdvice}},
		selfTest:      testCodexSandbox,
	}
}

// codexHome returns the folder of Codex's settings and sessions.
func codexHome(env []string) string {
	return cmp.Or(environ.Get(env, "CODEX_HOME"), filepath.Join(environ.Get(env, "HOME"), ".codex"))
}

func testCodexSandbox(ctx context.Context, program Program) error {
	if _, err := program.ask(ctx, "sandbox", "--", "true"); err != nil && strings.Contains(err.Error(), "bwrap: ") {
		return fmt.Errorf("%w\n%s", err, codexSandboxAdvice)
	}
	return nil
}
