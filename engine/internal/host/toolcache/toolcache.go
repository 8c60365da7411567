package toolcache

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
)

// Folder is where a build tool keeps things outside the workspace.
type Folder struct {
	Path string
	// Variable moves it, and is empty if none does.
	Variable string
	// Markers are the files by which a project shows that it uses the tool.
	Markers string
	// Source says that the folder holds the source of dependencies.
	Source bool
}

// Folders lists the usual caches. None holds a login, a setting or a program that is on PATH.
func Folders(env []string) []Folder {
	home := environ.Get(env, "HOME")
	cache := cmp.Or(environ.Get(env, "XDG_CACHE_HOME"), home+"/.cache")
	native, data := cache, cmp.Or(environ.Get(env, "XDG_DATA_HOME"), home+"/.local/share")
	if runtime.GOOS == "darwin" {
		native, data = home+"/Library/Caches", home+"/Library"
	}
	at := func(variable, usual string) string { return cmp.Or(environ.Get(env, variable), usual) }
	gopath, _, _ := strings.Cut(at("GOPATH", home+"/go"), ":")
	cargo, gradle := at("CARGO_HOME", home+"/.cargo"), at("GRADLE_USER_HOME", home+"/.gradle")
	const python, gradleFiles = "pyproject.toml requirements.txt setup.py", "build.gradle build.gradle.kts"
	folders := []Folder{
		{native + "/go-build", "GOCACHE", "go.mod go.work", false},
		{gopath + "/pkg/mod", "GOMODCACHE", "go.mod go.work", true},
		{gopath + "/pkg/sumdb", "", "go.mod go.work", false},
		{home + "/.npm", "npm_config_cache", "package.json", false},
		{data + "/pnpm/store", "", "pnpm-lock.yaml", false},
		{native + "/yarn", "YARN_CACHE_FOLDER", "yarn.lock", false},
		{home + "/.yarn/berry", "", ".yarnrc.yml", false},
		{home + "/.bun/install/cache", "BUN_INSTALL_CACHE_DIR", "bun.lock bun.lockb", false},
		{native + "/pip", "PIP_CACHE_DIR", python, false},
		{cache + "/uv", "UV_CACHE_DIR", "uv.lock", false},
		{native + "/pypoetry", "POETRY_CACHE_DIR", "poetry.lock", true},
		{cargo + "/registry", "", "Cargo.toml", true},
		{cargo + "/git", "", "Cargo.toml", true},
		{home + "/.m2/repository", "", "pom.xml", false},
		{gradle + "/caches", "", gradleFiles, false},
		{home + "/.nuget/packages", "", "", false},
		{native + "/composer", "COMPOSER_CACHE_DIR", "composer.json", false},
		{native + "/ccache", "CCACHE_DIR", "", false},
	}
	for n, folder := range folders {
		folders[n].Path = at(folder.Variable, folder.Path)
	}
	return folders
}

// Variables names each variable that says where tools write: those that move a cache, and those of folders that also hold programs or settings.
func Variables() []string {
	names := strings.Fields(`HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_HOME GOPATH CARGO_HOME CARGO_TARGET_DIR
		NPM_CONFIG_CACHE PNPM_HOME COREPACK_HOME UV_PYTHON_INSTALL_DIR GRADLE_USER_HOME COMPOSER_HOME`)
	for _, folder := range Folders(nil) {
		if folder.Variable != "" {
			names = append(names, folder.Variable)
		}
	}
	return names
}
