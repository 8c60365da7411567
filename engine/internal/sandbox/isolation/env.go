package isolation

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/sandbox"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/git"
)

// Env is the environment for a recording's code: no secrets but those passed by name, and no repository but the
// workspace's own. In the sandbox it has only the variables on the list, and those passed by name.
func (r *Runner) Env() []string {
	env, _ := secret.Scrub(r.host.Environ(), r.limits.PassEnv)
	return git.Confine(slices.DeleteFunc(env, r.unlisted), r.workspace)
}

// unlisted reports whether the sandbox keeps a NAME=VALUE from commands.
func (r *Runner) unlisted(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return r.limits.Sandbox && !sandbox.Lists(variable) && !slices.Contains(r.limits.PassEnv, name)
}

// Unlisted names the user's variables that the sandbox keeps from commands, secret or not.
func (r *Runner) Unlisted() (names []string) {
	for _, variable := range r.host.Environ() {
		// The shell or the sandbox sets these anew.
		name, _, _ := strings.Cut(variable, "=")
		if r.unlisted(variable) && !slices.Contains([]string{"PWD", "OLDPWD", "_", "SHLVL", "TMPDIR", "TMP", "TEMP"}, name) {
			names = append(names, name)
		}
	}
	return names
}
