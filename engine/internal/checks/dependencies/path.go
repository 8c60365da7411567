package dependencies

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/events"
)

// searchPath returns the entries of a list such as PATH that lie in the workspace, relative to it.
func (w Workspace) searchPath(list string) (inside []string) {
	for _, entry := range filepath.SplitList(list) {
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

// unnoted are variables that say where the user or a tool stands, and not where the project keeps something.
var unnoted = regexp.MustCompile(`^(PATH|PWD|OLDPWD|_|HOME|TMPDIR|TMP|TEMP|VIRTUAL_ENV|INIT_CWD|(XDG|GIT|GITHUB|AUTOCODE|DIRENV|VSCODE|CLAUDE|GEMINI|CURSOR|npm)_.*)$`)

// variables returns the others that point into the workspace. Of a list such as PYTHONPATH it takes the entries that do.
func (w Workspace) variables(env []string) (noted []events.Variable) {
	for _, each := range env {
		name, value, _ := strings.Cut(each, "=")
		variable := events.Variable{Name: name}
		if variable.IsList() {
			variable.Paths = w.searchPath(value)
		} else if inside, ok := w.relative(value); ok && filepath.IsAbs(value) && !strings.Contains(inside, ":") {
			variable.Paths = []string{inside}
		}
		if value == environ.Get(env, name) && variable.Validate() == nil && !unnoted.MatchString(name) {
			noted = append(noted, variable)
		}
	}
	slices.SortFunc(noted, func(a, b events.Variable) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(noted, func(a, b events.Variable) bool { return a.Name == b.Name })
}

// PathCommand says in sh what [Activate] does to PATH and other variables, for a person who is to allow it: a program
// in the workspace may then take the place of a tool that a check names. It is empty if nothing changes.
func PathCommand(noted events.Dependencies) string {
	var words []string
	for _, variable := range append([]events.Variable{{Name: "PATH", Paths: noted.Path}}, noted.Variables...) {
		var entries []string
		for _, entry := range variable.Paths {
			entries = append(entries, "$PWD/"+shell.Join([]string{entry}))
		}
		if len(entries) == 0 {
			continue
		} else if variable.IsList() {
			entries = append(entries, "$"+variable.Name)
		}
		words = append(words, variable.Name+"="+strings.Join(entries, ":"))
	}
	if len(words) == 0 {
		return ""
	}
	return "export " + strings.Join(words, " ")
}

// Activate returns env with the noted variables, and the noted entries at the front of its PATH, as they are
// in the workspace at root. If one belongs to a virtual environment that is there now, that becomes the active one.
func Activate(env []string, root string, noted events.Dependencies) []string {
	set := func(name, value string) {
		env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
		env = append(env, name+"="+value)
	}
	for _, variable := range noted.Variables {
		var entries []string
		for _, entry := range variable.Paths {
			entries = append(entries, filepath.Join(root, entry))
		}
		if own := environ.Get(env, variable.Name); own != "" && variable.IsList() {
			entries = append(entries, own)
		}
		set(variable.Name, strings.Join(entries, ":"))
	}
	for _, entry := range slices.Backward(noted.Path) {
		dir := filepath.Join(root, entry)
		set("PATH", strings.TrimSuffix(dir+":"+environ.Get(env, "PATH"), ":"))
		if _, err := os.Stat(filepath.Join(dir, "../pyvenv.cfg")); err == nil && entry != "." {
			set("VIRTUAL_ENV", filepath.Dir(dir))
		}
	}
	return env
}
