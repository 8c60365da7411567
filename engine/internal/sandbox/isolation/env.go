package isolation

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/sandbox"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/git"
)

// Env is the environment for a recording's code: no secrets but those passed by name, and no repository but the workspace's own.
func Env(env, pass []string, workspace string) []string {
	env, _ = secret.Scrub(env, pass)
	return git.Confine(env, workspace)
}

// withholds reports whether the sandbox keeps a NAME=VALUE from commands: it is the user's, on no list, and was not passed by name.
func (r *Runner) withholds(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return !sandbox.Lists(name) && !slices.Contains(r.limits.PassEnv, name) && slices.Contains(r.host.Environ(), variable)
}

// Unlisted names the user's variables that the sandbox keeps from commands, secret or not.
func (r *Runner) Unlisted() (names []string) {
	for _, variable := range r.host.Environ() {
		// The shell or the sandbox sets these anew.
		name, _, _ := strings.Cut(variable, "=")
		if r.limits.Sandbox && r.withholds(variable) && !slices.Contains([]string{"PWD", "OLDPWD", "_", "SHLVL", "TMPDIR", "TMP", "TEMP"}, name) {
			names = append(names, name)
		}
	}
	return names
}
