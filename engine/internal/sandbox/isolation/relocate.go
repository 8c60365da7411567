package isolation

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/refusal"
)

func (r *Runner) shows(original string) bool { return r.box != nil && r.box.Shows(original) }

func (r *Runner) note(path string) {
	if !slices.Contains(r.named, path) {
		r.named = append(r.named, path)
	}
}

func (r *Runner) relocateEnv(env []string) (moved []string) {
	var imports []string
	for _, path := range editablePaths(env) {
		path = resolved(path)
		// PYTHONPATH comes before what an environment has installed.
		if original := r.places.originalOf(path); original != "" && !r.shows(original) {
			imports = append(imports, r.places.moved(path, original))
		}
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		moved = append(moved, name+"="+r.places.relocate(value, "", func(path, _ string) bool {
			if len(pointers([]string{variable})) > 0 {
				r.note(path)
			}
			return true
		}))
	}
	if len(imports) > 0 {
		moved = append(moved, "PYTHONPATH="+strings.TrimSuffix(strings.Join(append(imports, environ.Get(moved, "PYTHONPATH")), ":"), ":"))
	}
	return moved
}

// relocateArguments changes a path only where the workspace is not seen at it anyway.
func (r *Runner) relocateArguments(argv []string) (moved []string, err error) {
	for _, argument := range argv {
		moved = append(moved, r.places.relocate(argument, r.host.Getenv("HOME"), func(path, original string) bool {
			if r.note(path); r.shows(original) || r.limits.Elsewhere && r.box != nil {
				return false
			}
			// How to quote the new path would depend on where in a script it stands.
			if workspace := r.places.workspace; argument != path && shell.Join([]string{workspace}) != workspace {
				err = refusal.New(refusal.Check, "A command names %s, which is in the original and cannot be led to %s.", path, workspace).
					WithHint("Replay into a folder outside the original, with only letters, digits and dashes in its path.")
			}
			return true
		}))
	}
	return moved, err
}
