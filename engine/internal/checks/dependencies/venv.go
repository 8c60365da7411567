package dependencies

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A venv is a Python virtual environment in a project.
type venv struct {
	name     string
	settings map[string]string
	packages map[packageName]distribution
}

// packageName is the name of a Python package, normalized as PEP 503 says.
type packageName string

// distribution is an installed package.
type distribution struct {
	version string
	// requires leaves out what only an extra needs.
	requires []packageName
	// url is where it came from, if that was not an index.
	url      string
	editable bool
}

// nameOf returns the package that a requirement such as "Pillow[tests]>=9" names.
func nameOf(requirement string) packageName {
	requirement = strings.ToLower(strings.TrimSpace(requirement))
	isSeparator := func(c rune) bool { return strings.ContainsRune("-_.", c) }
	if end := strings.IndexFunc(requirement, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !isSeparator(c) }); end >= 0 {
		requirement = requirement[:end]
	}
	return packageName(strings.Join(strings.FieldsFunc(requirement, isSeparator), "-"))
}

// venvs returns the environments that lie directly in the project.
func (p project) venvs() (venvs []venv) {
	entries, _ := fs.ReadDir(p.disk(), ".")
	for _, entry := range entries {
		if config := entry.Name() + "/pyvenv.cfg"; !entry.Type().IsRegular() && p.installed(config) {
			v := venv{name: entry.Name(), settings: map[string]string{}, packages: map[packageName]distribution{}}
			for line := range strings.Lines(readRegular(p.disk(), config)) {
				key, value, _ := strings.Cut(line, "=")
				v.settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
			}
			v.readPackages(os.DirFS(path.Join(p.Root, p.dir, v.name)))
			venvs = append(venvs, v)
		}
	}
	return venvs
}

func (v venv) readPackages(disk fs.FS) {
	found, _ := fs.Glob(disk, "lib/*/site-packages/*.dist-info")
	for _, dir := range found {
		name, version, _ := strings.Cut(strings.TrimSuffix(path.Base(dir), ".dist-info"), "-")
		var direct struct {
			URL     string
			DirInfo struct{ Editable bool } `json:"dir_info"`
		}
		_ = json.Unmarshal([]byte(readRegular(disk, dir+"/direct_url.json")), &direct) // Most packages have none.
		installed := distribution{version: version, url: direct.URL, editable: direct.DirInfo.Editable}
		header, _, _ := strings.Cut(readRegular(disk, dir+"/METADATA"), "\n\n")
		for line := range strings.Lines(header) {
			if requirement, ok := strings.CutPrefix(line, "Requires-Dist:"); ok && !strings.Contains(requirement, "extra ==") {
				installed.requires = append(installed.requires, nameOf(requirement))
			}
		}
		v.packages[nameOf(name)] = installed
	}
	// This is how `setup.py develop` installs a project: its folder of code, and from there the way to its top.
	found, _ = fs.Glob(disk, "lib/*/site-packages/*.egg-link")
	for _, link := range found {
		code, top, _ := strings.Cut(readRegular(disk, link), "\n")
		location := url.URL{Scheme: "file", Path: path.Join(code, strings.TrimSpace(top))}
		v.packages[nameOf(strings.TrimSuffix(path.Base(link), ".egg-link"))] = distribution{url: location.String(), editable: true}
	}
}

// readRegular returns nothing for what is missing, or might never end.
func readRegular(disk fs.FS, name string) string {
	if info, err := fs.Stat(disk, name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := fs.ReadFile(disk, name)
	return string(data)
}

func (v venv) holds(name packageName) bool {
	_, installed := v.packages[name]
	return installed
}

// satisfies reports whether every requirement that applies everywhere is installed, and one is at all.
func (v venv) satisfies(requirements []string) bool {
	return slices.ContainsFunc(requirements, func(requirement string) bool { return v.holds(nameOf(requirement)) }) &&
		!slices.ContainsFunc(requirements, func(requirement string) bool {
			return !v.holds(nameOf(requirement)) && !strings.Contains(requirement, ";")
		})
}

// chosen returns the packages that somebody asked for: those that no other needs, and the environment did not come with.
func (v venv) chosen() (names []packageName) {
	needed := map[packageName]bool{"pip": true, "setuptools": v.holds("pip")}
	for _, installed := range v.packages {
		for _, name := range installed.requires {
			needed[name] = true
		}
	}
	for name, installed := range v.packages {
		if !needed[name] || installed.url != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

var versionBound = regexp.MustCompile(`(==|>=|<=|~=|!=|<|>)\s*([0-9][0-9.]*)`)

// fit counts how well the installed versions suit a list of requirements. A build such as 2.5.1+cpu also speaks for a list of that name.
func (v venv) fit(list string, requirements []string) (score int) {
	numbers := func(version string) (parts []int) {
		for part := range strings.SplitSeq(strings.Trim(version, "."), ".") {
			number, _ := strconv.Atoi(part) // A part such as 0rc1 counts as 0.
			parts = append(parts, number)
		}
		return parts
	}
	for _, requirement := range requirements {
		requirement, _, _ = strings.Cut(requirement, ";")
		version, build, _ := strings.Cut(v.packages[nameOf(requirement)].version, "+")
		if build == list {
			score++
		}
		for _, bound := range versionBound.FindAllStringSubmatch(requirement, -1) {
			wanted := numbers(bound[2])
			order := slices.Compare(append(numbers(version), make([]int, len(wanted))...)[:len(wanted)], wanted)
			holds := map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, ">": order >= 0, "<=": order <= 0, ">=": order >= 0, "~=": order >= 0}
			if !holds[bound[1]] {
				score -= 2
			}
		}
	}
	return score
}
