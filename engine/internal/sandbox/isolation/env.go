package isolation

import (
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/git"
)

// Env is the environment for a recording's code: no secrets but those passed by name, and no repository but the workspace's own.
func Env(env, pass []string, workspace string) []string {
	env, _ = secret.Scrub(env, pass)
	return git.Confine(env, workspace)
}
