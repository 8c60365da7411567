package dependencies

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/events"
)

// searchPath returns the entries of PATH that lie in the workspace, relative to it.
func (w Workspace) searchPath(env []string) (inside []string) {
	for _, entry := range filepath.SplitList(lookup(env, "PATH")) {
		if entry == "" { // That is a slip, as in PATH=$PATH:$UNSET.
			continue
		} else if !filepath.IsAbs(entry) {
			entry = filepath.Join(w.Root, w.Workdir, entry)
		}
		if name, ok := w.relative(entry); ok && !slices.Contains(inside, name) {
			inside = append(inside, name)
		}
	}
	return inside
}

// relative returns an absolute path as one within the workspace, to which it may lead through a link.
func (w Workspace) relative(path string) (name string, inside bool) {
	resolved, _ := filepath.EvalSymlinks(path) // One that does not exist is judged as it is written.
	for _, path := range []string{path, resolved} {
		if name, err := filepath.Rel(w.Root, path); err == nil && filepath.IsLocal(name) && utf8.ValidString(name) {
			return name, true
		}
	}
	return "", false
}

func lookup(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// PathCommand says in sh what [Activate] does to PATH, for a person who is to allow it: a program
// in the workspace may then take the place of a tool that a check names. It is empty if nothing changes.
func PathCommand(noted events.Dependencies) string {
	if len(noted.Path) == 0 {
		return ""
	}
	command := "export PATH="
	for _, entry := range noted.Path {
		command += "$PWD/" + shell.Join([]string{entry}) + ":"
	}
	return command + "$PATH"
}

// Activate returns env with the noted entries, as they are in the workspace at root, at the front of
// its PATH. If one belongs to a virtual environment that is there now, that becomes the active one.
func Activate(env []string, root string, noted events.Dependencies) []string {
	set := func(name, value string) {
		env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
		env = append(env, name+"="+value)
	}
	for _, entry := range slices.Backward(noted.Path) {
		dir := filepath.Join(root, entry)
		set("PATH", strings.TrimSuffix(dir+":"+lookup(env, "PATH"), ":"))
		if _, err := os.Stat(filepath.Join(dir, "../pyvenv.cfg")); err == nil && entry != "." {
			set("VIRTUAL_ENV", filepath.Dir(dir))
		}
	}
	return env
}
