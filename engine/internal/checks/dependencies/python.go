package dependencies

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

func (p project) python() (installs []events.Install) {
	for _, v := range p.venvs() {
		var command string
		var inputs []string
		switch {
		case v.name == ".venv" && p.has("uv.lock") && v.settings["uv"] != "":
			command, inputs = p.uvSync(v), []string{"uv.lock"}
		case v.name == ".venv" && p.has("poetry.lock"):
			command, inputs = p.poetryInstall(v), []string{"poetry.lock"}
		default:
			command, inputs = p.pipInstall(v)
		}
		installs = append(installs, p.install(command, []string{v.name}, append(inputs, "pyproject.toml", "setup.py", "setup.cfg")...)...)
	}
	return installs
}

func (p project) pythonGuess() string {
	switch {
	case p.has("uv.lock"):
		return "uv sync --frozen"
	case p.has("poetry.lock"):
		return "poetry install"
	}
	return ""
}

// pyproject is as much of a pyproject.toml as matters here. A list may also hold tables, which name other lists.
type pyproject struct {
	Project struct {
		Name   string
		Extras map[string][]any `toml:"optional-dependencies"`
	}
	Tool struct {
		UV struct {
			// Conflicts are sets of extras and groups, of each of which only one can be installed.
			Conflicts [][]struct{ Extra, Group string }
			// DefaultGroups is a list, or "all".
			DefaultGroups any `toml:"default-groups"`
		}
		Poetry struct {
			Name        string
			PackageMode *bool `toml:"package-mode"`
			Extras      map[string][]any
			Group       map[string]struct {
				Optional     bool
				Dependencies map[string]any
			}
		}
	}
	Groups map[string][]any `toml:"dependency-groups"`
}

func (p project) pyproject() (manifest pyproject) {
	_ = toml.Unmarshal(p.read("pyproject.toml"), &manifest) // A broken one has no extras.
	return manifest
}

// installedLists returns the names of the lists of requirements that are installed.
func (v venv) installedLists(lists map[string][]any) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if v.satisfies(requirementsIn(lists[name])) {
			names = append(names, name)
		}
	}
	return names
}

func requirementsIn(list []any) (requirements []string) {
	for _, item := range list {
		if requirement, ok := item.(string); ok {
			requirements = append(requirements, requirement)
		}
	}
	return requirements
}

// options gives the flag once for each name.
func options(flag string, names []string) (words []string) {
	for _, name := range names {
		words = append(words, flag, name)
	}
	return words
}

func (p project) poetryInstall(v venv) string {
	manifest := p.pyproject()
	poetry, extras, optional := manifest.Tool.Poetry, map[string][]any{}, map[string][]any{}
	maps.Copy(extras, poetry.Extras)
	maps.Copy(extras, manifest.Project.Extras)
	for name, group := range poetry.Group {
		if !group.Optional {
			continue
		}
		optional[name] = slices.Clone(manifest.Groups[name])
		for dependency, constraint := range group.Dependencies {
			// One with a table may be for another platform or another Python.
			if table, _ := constraint.(map[string]any); table["python"] != nil || table["markers"] != nil || table["platform"] != nil {
				dependency += ";"
			}
			optional[name] = append(optional[name], dependency)
		}
	}
	// Poetry would rather install into an environment that is active.
	words := slices.Concat([]string{"env", "-u", "VIRTUAL_ENV", "-u", "CONDA_PREFIX", "POETRY_VIRTUALENVS_IN_PROJECT=true", "poetry", "install"},
		options("--extras", v.installedLists(extras)), options("--with", v.installedLists(optional)))
	if own := cmp.Or(manifest.Project.Name, poetry.Name); own != "" && !v.holds(nameOf(own)) && (poetry.PackageMode == nil || *poetry.PackageMode) {
		words = append(words, "--no-root")
	}
	return shell.Join(words)
}

// uvChoices returns the options for the extras and groups that are installed. Of those that conflict, it takes the one whose versions fit best.
func (v venv) uvChoices(manifest pyproject) []string {
	extras, groups := v.installedLists(manifest.Project.Extras), v.installedLists(manifest.Groups)
	var notDefault []string
	for _, conflict := range manifest.Tool.UV.Conflicts {
		best, bestFit := -1, 0
		for n, member := range conflict {
			fit := v.fit(member.Extra+member.Group, requirementsIn(slices.Concat(manifest.Project.Extras[member.Extra], manifest.Groups[member.Group])))
			if (slices.Contains(extras, member.Extra) || slices.Contains(groups, member.Group)) && (best < 0 || fit > bestFit) {
				best, bestFit = n, fit
			}
		}
		for n, member := range conflict {
			if n == best || best < 0 {
				continue
			}
			extras = slices.DeleteFunc(extras, func(name string) bool { return name == member.Extra })
			groups = slices.DeleteFunc(groups, func(name string) bool { return name == member.Group })
			if member.Group == "dev" || member.Group != "" && manifest.Tool.UV.DefaultGroups != nil {
				notDefault = append(notDefault, member.Group)
			}
		}
	}
	return slices.Concat(options("--extra", extras), options("--group", groups), options("--no-group", notDefault))
}

func (p project) uvSync(v venv) string {
	lock := p.read("uv.lock")
	words := append([]string{"uv", "sync", "--frozen"}, v.uvChoices(p.pyproject())...)
	if bytes.Contains(lock, []byte("\nmembers = [")) {
		words = append(words, "--all-packages")
	}
	unlocked := p.requirements(v, func(name packageName) bool { return bytes.Contains(lock, []byte("\nname = \""+name+"\"")) })
	if len(unlocked) == 0 {
		return shell.Join(words)
	}
	return shell.Join(words) + " && " + shell.Join(append([]string{"uv", "pip", "install", "--python", v.name}, unlocked...))
}

// pipInstall makes the environment again from the requirements files that it satisfies, and what was installed besides.
func (p project) pipInstall(v venv) (command string, inputs []string) {
	create, install := []string{"python3", "-m", "venv"}, []string{argument(v.name) + "/bin/pip", "install"}
	byUV := v.settings["uv"] != "" && !v.holds("pip")
	if byUV {
		create, install = []string{"uv", "venv", "--allow-existing"}, []string{"uv", "pip", "install", "--python", argument(v.name)}
	}
	seesSystem := v.settings["include-system-site-packages"] == "true"
	if seesSystem {
		create = append(create, "--system-site-packages")
	}
	var wanted []string
	listed := map[packageName]bool{}
	for _, file := range p.requirementFiles() {
		named, others := p.readRequirements(file, 0)
		if v.satisfies(named) || len(named) == 0 && others && len(v.chosen()) > 0 {
			inputs, wanted = append(inputs, file), append(wanted, "-r", file)
			for _, requirement := range named {
				listed[nameOf(requirement)] = true
			}
		}
	}
	wanted = append(wanted, p.requirements(v, func(name packageName) bool { return listed[name] })...)
	if len(wanted) == 0 && !byUV && !v.holds("pip") {
		create = append(create, "--without-pip")
	}
	command = shell.Join(append(create, argument(v.name)))
	switch plain := shell.Join(slices.Concat(install, wanted)); {
	case seesSystem && slices.Contains(wanted, "-e"): // Where no index is in reach, such an environment builds with the system's tools.
		command += " && { " + plain + " || " + shell.Join(slices.Concat(install, []string{"--no-build-isolation"}, wanted)) + "; }"
	case len(wanted) > 0:
		command += " && " + plain
	}
	return command, inputs
}

// requirementFiles lists names such as requirements.txt, dev-requirements.txt and requirements/test.txt.
func (p project) requirementFiles() (files []string) {
	for _, dir := range []string{"", "requirements"} {
		if entry := p.entry(dir); entry.Kind == events.Directory {
			tree, _ := source.LoadNode(p.Store, dir, entry.Ref)
			for _, file := range tree {
				if name := path.Join(dir, file.Name); strings.Contains(name, "requirements") && path.Ext(name) == ".txt" {
					files = append(files, name)
				}
			}
		}
	}
	return files
}

// readRequirements returns the packages that a file asks for by name, and whether it has other lines, such as paths.
func (p project) readRequirements(file string, depth int) (named []string, others bool) {
	const maxDepth = 3
	for line := range strings.Lines(string(p.read(file))) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case len(words) == 0:
		case len(words) == 2 && words[0] == "-r" && depth < maxDepth:
			more, moreOthers := p.readRequirements(path.Join(path.Dir(file), words[1]), depth+1)
			named, others = append(named, more...), others || moreOthers
		case strings.ContainsAny(words[0][:1], "-.") || strings.Contains(words[0], "/"):
			others = true
		default:
			named = append(named, line)
		}
	}
	return named, others
}

// requirements returns pip's arguments for the packages that were chosen and are not covered. One that came
// from outside the workspace and from no index is left out: its address may be private, and its name another's.
func (p project) requirements(v venv, covered func(packageName) bool) (words []string) {
	for _, name := range v.chosen() {
		installed := v.packages[name]
		if covered(name) {
			continue
		} else if installed.url == "" {
			words = append(words, string(name)+"=="+installed.version)
		} else if place, ok := p.local(installed.url); ok && installed.editable {
			words = append(words, "-e", place)
		} else if ok {
			words = append(words, place)
		}
	}
	return words
}

// local returns the way from the project to a file: address, if that is part of the source.
func (p project) local(address string) (string, bool) {
	location, err := url.Parse(address)
	if err != nil || location.Scheme != "file" {
		return "", false
	}
	name, inside := p.relative(location.Path)
	place, err := filepath.Rel(p.dir, name)
	return argument(place), inside && err == nil && p.has(place)
}
