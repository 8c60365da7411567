package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/sandbox"
)

// unmet returns what a command or its environment pointed at that the original has and the workspace lacks.
// Each is worth an --allow. A folder of programs stands for the environment that it belongs to.
func (r *Runner) unmet() (paths []string) {
	places := placesOf(r.limits, r.workspace, r.host.Environ())
	for _, path := range r.named {
		original := places.originalOf(path)
		if original == "" || !fsutil.Exists(path) || fsutil.Exists(places.moved(path, original)) {
			continue
		}
		// A stranger's command may name a .env, and must not get it by our advice.
		if path = environmentOf(path, original); !r.limits.Foreign || isEnvironment(path) {
			paths = append(paths, path)
		}
	}
	return distinct(paths)
}

// unseen returns the files in the home folder that the user's own check names and the sandbox does not show.
func (r *Runner) unseen(clues string) (paths []string) {
	home := resolved(r.host.Getenv("HOME"))
	if r.limits.Foreign || !r.limits.Sandbox || home == "" {
		return nil
	}
	command, _, _ := strings.Cut(clues, "\n")
	credentials, _ := sandbox.Credentials(r.host.Environ())
	never := slices.Concat(credentials, sandbox.Real(r.limits.Originals...), r.limits.Allow, []string{r.workspace})
	for _, path := range sandbox.Real(pathsIn(command, home)...) {
		if path != home && sandbox.Within(path, home) && !sandbox.WithinAny(path, never) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Flags returns the flags that would let a failed check through the sandbox. Clues are its command and its output.
func (r *Runner) Flags(clues string) (flags []string) {
	for _, path := range r.unmet() {
		flags = append(flags, "--allow", path)
	}
	for _, path := range r.unseen(clues) {
		flags = append(flags, "--allow", path)
	}
	clues = strings.ToLower(clues)
	offline := []string{"network is unreachable", "name resolution", "resolve host", "eai_again", "getaddrinfo enotfound", "code enotfound", "dial tcp: lookup", "unknownhost", "unknown host"}
	if r.limits.Sandbox && !r.limits.Network && slices.ContainsFunc(offline, func(sign string) bool { return strings.Contains(clues, sign) }) {
		flags = append(flags, "--network")
	}
	return flags
}

// Explain returns lines, each after a newline, on how the sandbox may have made a check differ.
func (r *Runner) Explain() (text string) {
	if unmet := r.unmet(); len(unmet) > 0 {
		text += fmt.Sprintf("\nOnly the original has these, which the checks point at and --allow shows them: %s.", strings.Join(unmet, ", "))
	} else if hidden := sandbox.Real(placesOf(r.limits, r.workspace, r.host.Environ()).originals...); len(hidden) > 0 && r.limits.Kind != "" {
		text += fmt.Sprintf("\nThe checks could not use %s; --allow lets them.", hidden[0])
	}
	if r.limits.Sandbox {
		text += "\nThey ran in the sandbox, which shows only the system, your tool chains and their variables, and lets them write only the workspace."
		if !r.limits.Network {
			text += " It gives them the network only with --network."
		}
	}
	return text
}
