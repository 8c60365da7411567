package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A toolFolder is where a build tool keeps things outside the workspace.
type toolFolder struct {
	path string
	// markers are the files by which a project shows that it uses the tool.
	markers string
	// source says that the folder holds the source of dependencies.
	source bool
}

// toolFolders lists the usual caches. None holds a login, a setting or a program that is on PATH.
func (r Request) toolFolders() []toolFolder {
	home := r.getenv("HOME")
	cache := cmp.Or(r.getenv("XDG_CACHE_HOME"), home+"/.cache")
	native, data := cache, cmp.Or(r.getenv("XDG_DATA_HOME"), home+"/.local/share")
	if runtime.GOOS == "darwin" {
		native, data = home+"/Library/Caches", home+"/Library"
	}
	at := func(variable, usual string) string { return cmp.Or(r.getenv(variable), usual) }
	gopath, _, _ := strings.Cut(at("GOPATH", home+"/go"), ":")
	cargo, gradle := at("CARGO_HOME", home+"/.cargo"), at("GRADLE_USER_HOME", home+"/.gradle")
	const python, gradleFiles = "pyproject.toml requirements.txt setup.py", "build.gradle build.gradle.kts"
	return []toolFolder{
		{at("GOCACHE", native+"/go-build"), "go.mod go.work", false},
		{at("GOMODCACHE", gopath+"/pkg/mod"), "go.mod go.work", true},
		{gopath + "/pkg/sumdb", "go.mod go.work", false},
		{at("npm_config_cache", home+"/.npm"), "package.json", false},
		{data + "/pnpm/store", "pnpm-lock.yaml", false},
		{at("YARN_CACHE_FOLDER", native+"/yarn"), "yarn.lock", false},
		{home + "/.yarn/berry", ".yarnrc.yml", false},
		{home + "/.bun/install/cache", "bun.lock bun.lockb", false},
		{at("PIP_CACHE_DIR", native+"/pip"), python, false},
		{at("UV_CACHE_DIR", cache+"/uv"), "uv.lock", false},
		{at("POETRY_CACHE_DIR", native+"/pypoetry"), "poetry.lock", true},
		{cargo + "/registry", "Cargo.toml", true},
		{cargo + "/git", "Cargo.toml", true},
		{home + "/.m2/repository", "pom.xml", false},
		{gradle + "/caches", gradleFiles, false},
		{home + "/.nuget/packages", "", false},
		{at("COMPOSER_CACHE_DIR", native+"/composer"), "composer.json", false},
		{at("CCACHE_DIR", native+"/ccache"), "", false},
	}
}

// uses reports whether the project shows that it uses the folder's tool.
func (r Request) uses(folder toolFolder) bool {
	return slices.ContainsFunc(strings.Fields(folder.markers), func(name string) bool {
		return exists(filepath.Join(r.Dir, name)) || exists(filepath.Join(r.Workspace, name))
	})
}

// writableCaches returns the caches that exist, having made those of the project's own tools.
// Inside a sandbox a tool could not make one, and a sandbox that is given a missing folder may not start.
func (r Request) writableCaches() (paths []string) {
	if r.getenv("HOME") == "" {
		return nil
	}
	for _, folder := range r.toolFolders() {
		if filepath.IsAbs(folder.path) && r.uses(folder) {
			_ = os.MkdirAll(folder.path, 0o755) // One that cannot be made is left out below.
		}
		if isFolder(folder.path) {
			paths = append(paths, folder.path)
		}
	}
	return paths
}

// dependencySources returns the folders outside the workspace that hold the source of the project's dependencies.
func (r Request) dependencySources() []string {
	paths := []string{r.getenv("VIRTUAL_ENV"), r.getenv("GEM_HOME")}
	for _, folder := range r.toolFolders() {
		if folder.source && r.uses(folder) {
			paths = append(paths, folder.path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !isFolder(path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}
