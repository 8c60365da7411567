package dependencies

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Workspace is a folder that has just been captured.
type Workspace struct {
	Root   string
	Store  source.Payloads
	Source events.Digest
	// Workdir is where checks start, relative to Root.
	Workdir string
}

// Note returns an install for each folder of dependencies that is on disk and not in the source,
// and the variables of the environment that point into the workspace.
func Note(w Workspace, env []string) (events.Dependencies, error) {
	projects, err := w.projects()
	noted := events.Dependencies{Path: w.searchPath(environ.Get(env, "PATH")), Variables: w.variables(env)}
	for _, p := range projects {
		noted.Installs = slices.Concat(noted.Installs, p.node(projects), p.python(), p.bundler(), p.composer())
	}
	noted.Installs = slices.DeleteFunc(noted.Installs, func(install events.Install) bool { return !utf8.ValidString(install.Command) })
	return noted, err
}

// Join returns one command, for the workdir, that runs the installs.
func Join(installs []events.Install, workdir string) string {
	var commands []string
	for _, install := range installs {
		commands = append(commands, install.Command)
	}
	up, _ := filepath.Rel(workdir, ".") // A workdir lies inside the workspace.
	if len(commands) > 1 {
		return within(up, "("+strings.Join(commands, ") && (")+")")
	} else if len(commands) == 1 {
		return within(up, commands[0])
	}
	return ""
}

// ForTree returns the installs for a tree that may lack their lock files, as a commit does if nobody added them.
func ForTree(installs []events.Install, has func(path string) bool) []events.Install {
	unlocked := strings.NewReplacer(npmClean, npmInstall, " --frozen-lockfile", "", " --immutable", "", "uv sync --frozen", "uv sync")
	installs = slices.Clone(installs)
	for n, install := range installs {
		if len(install.Inputs) > 0 && !has(install.Inputs[0]) {
			installs[n].Command = unlocked.Replace(install.Command)
		}
	}
	return installs
}

// cleanInstall matches the one command that deletes what is installed before it begins.
var cleanInstall = regexp.MustCompile(`(^|[;&(] *)npm ci\b`)

// Reusing returns a set-up that runs the same scripts, and keeps the packages that are installed already.
func Reusing(setup string) string {
	return cleanInstall.ReplaceAllString(setup, "${1}npm install --no-save --prefer-offline")
}

// Suggest returns a command, for the workdir, that installs what a workspace holds today. Where Root is empty, it
// guesses from the nearest project's lock files and manifests. It is for a person to confirm, and may be empty.
func Suggest(w Workspace) string {
	if w.Root != "" {
		if noted, _ := Note(w, nil); len(noted.Installs) > 0 { // Without them there is still the guess.
			return Join(noted.Installs, w.Workdir)
		}
	}
	up := ""
	for dir := path.Clean(w.Workdir); ; dir, up = path.Dir(dir), path.Join(up, "..") {
		p := project{w, dir}
		commands := slices.DeleteFunc([]string{
			p.nodeManager().command, p.pythonGuess(), p.ifHas("Gemfile.lock", bundleInstall), p.ifHas("composer.lock", composerInstall),
		}, func(command string) bool { return command == "" })
		if len(commands) > 0 {
			return within(up, strings.Join(commands, " && "))
		} else if dir == "." {
			return ""
		}
	}
}

// A project is a folder of the source beside which dependencies may be installed.
type project struct {
	Workspace
	// dir is relative to the workspace, and "." for its top.
	dir string
}

var manifests = []string{"package.json", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Gemfile", "composer.json"}

// projects returns the top, the workdir and each folder with a manifest, the outer ones first.
func (w Workspace) projects() (projects []project, err error) {
	dirs := []string{".", path.Clean(w.Workdir)}
	err = source.Walk(w.Store, w.Source, func(name string, entry events.TreeEntry) error {
		if slices.Contains(manifests, entry.Name) && utf8.ValidString(name) {
			dirs = append(dirs, path.Dir(name))
		}
		return nil
	})
	slices.Sort(dirs[1:])
	for n, dir := range slices.Compact(dirs) {
		if n == 0 || dir != "." {
			projects = append(projects, project{w, dir})
		}
	}
	return projects, err
}

func (p project) entry(name string) events.TreeEntry {
	entry, _ := source.Lookup(p.Store, p.Source, path.Join(p.dir, name)) // A damaged tree is reported by whoever walks it.
	return entry
}

// has reports whether the project's source holds a name.
func (p project) has(name string) bool { return p.entry(name).Kind != 0 }

func (p project) ifHas(name, command string) string {
	if !p.has(name) {
		return ""
	}
	return command
}

// read returns a file of the project's source, or nothing.
func (p project) read(name string) []byte {
	entry := p.entry(name)
	if entry.Kind != events.File && entry.Kind != events.Executable || entry.Ref.Size > events.MaxDocument {
		return nil
	}
	data, _ := p.Store.Read(entry.Ref)
	return text.Decode(data)
}

// disk is the project's folder as it is now.
func (p project) disk() fs.FS { return os.DirFS(path.Join(p.Root, p.dir)) }

// installed reports whether a name is on disk, and did not travel with the source.
func (p project) installed(name string) bool {
	if p.Root == "" {
		return false
	}
	_, err := fs.Stat(p.disk(), name)
	return err == nil && !p.has(name)
}

// install makes an install of a command that runs in the project, and of names in it. Absent inputs are dropped.
func (p project) install(command string, folders []string, inputs ...string) []events.Install {
	install := events.Install{Command: within(p.dir, command)}
	for _, folder := range folders {
		install.Folders = append(install.Folders, path.Join(p.dir, folder))
	}
	for _, input := range inputs {
		if input != "" && p.has(input) {
			install.Inputs = append(install.Inputs, path.Join(p.dir, input))
		}
	}
	return []events.Install{install}
}

func within(dir, command string) string {
	if dir == "." || dir == "" {
		return command
	}
	return shell.Join([]string{"cd", argument(dir)}) + " && " + command
}

// argument writes a relative path so that nothing takes it for an option, a package or an entry of CDPATH.
func argument(name string) string {
	if first, _, _ := strings.Cut(name, "/"); first == "." || first == ".." {
		return name
	}
	return "./" + name
}

const (
	bundleInstall   = "bundle config set --local path vendor/bundle && bundle install"
	composerInstall = "composer install --no-interaction"
)

func (p project) bundler() []events.Install {
	if !p.has("Gemfile") || !p.installed("vendor/bundle") {
		return nil
	}
	return p.install(bundleInstall, []string{"vendor/bundle", ".bundle"}, "Gemfile.lock", "Gemfile")
}

func (p project) composer() []events.Install {
	if !p.has("composer.json") || !p.installed("vendor/autoload.php") {
		return nil
	}
	return p.install(composerInstall, []string{"vendor"}, "composer.lock", "composer.json")
}
