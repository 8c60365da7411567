package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

const (
	// systemFolders are the entries of / that stay in view. The sandbox has its own dev, proc, run and tmp.
	systemFolders = `bin sbin lib lib32 lib64 libx32 usr etc opt nix gnu snap sys dev proc run tmp System Library Applications private`
	// systemExtras are what programs need of the folders that are otherwise out of view.
	systemExtras = `/etc/resolv.conf /run/current-system /var/run /var/lock /var/empty /var/cache/fontconfig /var/lib/alternatives /var/lib/dpkg
		/var/lib/rpm /var/lib/ca-certificates /var/lib/gems /var/lib/ghc /var/lib/php /var/lib/texmf /var/lib/snapd/snap`
	// toolFolders, below a home folder, hold tool chains and the programs that they have downloaded.
	toolFolders = `.nvm .fnm .volta .nodenv .nodebrew .bun .deno .yarn/bin .yarn/releases .config/yarn/global .config/nvm .npm-global .node_modules
		.pyenv .rye .pixi .conda/envs .virtualenvs miniconda3 miniforge3 anaconda3 micromamba .rustup .rbenv .rvm .rubies .gem/ruby .goenv .gvm
		.sdkman .jenv .jdks .m2/wrapper .gradle/wrapper .gradle/jdks .asdf .proto .dotnet .ghcup .cabal .stack .opam .mix .juliaup .swiftly
		.linuxbrew .phpenv .plenv perl5 .luarocks .local/lib .local/pipx Library/Python Library/pnpm Library/Java flutter`
	// toolData and toolDownloads are the same below the XDG folders for data and for caches.
	toolData      = `pnpm fnm mise uv/python uv/tools pipx pypoetry virtualenvs hatch pdm gem/ruby coursier`
	toolDownloads = `node/corepack ms-playwright puppeteer Cypress node-gyp deno coursier pre-commit`
	// toolVariables name a tool chain, or what one needs to read.
	toolVariables = `GOROOT JAVA_HOME M2_HOME MAVEN_HOME GRADLE_HOME ANDROID_HOME DOTNET_ROOT RUSTUP_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX
		UV_PYTHON_INSTALL_DIR UV_TOOL_DIR PIPX_HOME POETRY_HOME PIP_FIND_LINKS UV_FIND_LINKS NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME
		BUN_INSTALL DENO_DIR RBENV_ROOT GEM_HOME GEM_PATH SDKMAN_DIR ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PLAYWRIGHT_BROWSERS_PATH
		PYTHONPATH NODE_PATH PERL5LIB CLASSPATH LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH LOCALE_ARCHIVE
		SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO CARGO_HTTP_CAINFO`
)

// privateFolders returns what is not the system, and the projects that lie where the system keeps programs.
func privateFolders() []string {
	private := Real("/private/tmp", "/private/var/root")
	entries, _ := os.ReadDir("/") // Every system lets that be listed.
	for _, entry := range entries {
		if (entry.IsDir() || entry.Type().IsRegular()) && !slices.Contains(strings.Fields(systemFolders), entry.Name()) {
			private = append(private, "/"+entry.Name())
		}
	}
	for _, folder := range Real("/opt", "/usr/src", "/usr/local/src") {
		private = append(private, projectsIn(folder)...)
	}
	return private
}

func projectsIn(folder string) (projects []string) {
	entries, _ := os.ReadDir(folder) // What cannot be listed here cannot be listed inside.
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); entry.IsDir() && isProject(path) {
			projects = append(projects, path)
		}
	}
	return projects
}

// isProject tells a person's work from a tool chain, though some of those are installed with Git too.
func isProject(folder string) bool {
	return holdsAny(folder, ".git", ".env", ".autocode") && !isToolFolder(folder) && !holdsAny(folder, "bin/brew", "libexec/pyenv", "libexec/rbenv", "nvm.sh")
}

func isToolFolder(folder string) bool {
	return slices.ContainsFunc(strings.Fields(toolFolders), func(name string) bool { return strings.HasSuffix(folder, "/"+name) })
}

func holdsAny(folder string, names ...string) bool {
	return slices.ContainsFunc(below([]string{folder}, names...), fsutil.Exists)
}

// toolChains returns the paths, as tools spell them, of the programs that env leads to and of what those need.
func toolChains(env []string) []string {
	home := environ.Get(env, "HOME")
	paths := slices.Concat(
		below([]string{home}, strings.Fields(toolFolders)...),
		below([]string{home + "/.local/share", home + "/Library/Application Support", environ.Get(env, "XDG_DATA_HOME")}, strings.Fields(toolData)...),
		below([]string{home + "/.cache", home + "/Library/Caches", environ.Get(env, "XDG_CACHE_HOME")}, strings.Fields(toolDownloads)...),
		slices.DeleteFunc(namedBy(env, toolVariables), func(path string) bool { return isProject(path) || len(projectsIn(path)) > 0 }),
	)
	for _, folder := range filepath.SplitList(environ.Get(env, "PATH")) {
		if folder = filepath.Clean(folder); filepath.IsAbs(folder) && !slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, folder) {
			paths = append(paths, programsIn(folder, home)...)
		}
	}
	return paths
}

// programsIn returns what the programs in a folder of PATH need. Of a folder that holds other things too, that is the programs alone.
func programsIn(folder, home string) (paths []string) {
	mixed := Within(home, folder) || folder == "/tmp" || isProject(folder) || len(projectsIn(folder)) > 0
	if !mixed {
		paths = append(paths, folder, installationOf(folder, home))
		for _, target := range Real(folder) {
			paths = append(paths, installationOf(target, home))
		}
	}
	entries, _ := os.ReadDir(folder) // PATH often names folders that are not there.
	for _, entry := range entries {
		program := filepath.Join(folder, entry.Name())
		if mixed && isProgram(program) {
			paths = append(paths, program)
		}
		// A program is often a link into its installation, perhaps by way of another link.
		const maxLinks = 8
		for hop := 0; hop < maxLinks && entry.Type()&os.ModeSymlink != 0; hop++ {
			target, err := os.Readlink(program)
			if err != nil || !isProgram(program) {
				break
			}
			if !filepath.IsAbs(target) {
				target = filepath.Join(append(Real(filepath.Dir(program)), folder)[0], target)
			}
			program = target
			paths = append(paths, program, installationOf(filepath.Dir(program), home))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// installationOf returns the tool chain that a folder of programs is part of, or nothing if it stands alone.
func installationOf(folder, home string) (found string) {
	for above := folder; above != "/" && !Within(home, above); above = filepath.Dir(above) {
		if isToolFolder(above) || filepath.Base(above) == "node_modules" {
			found = above
		}
	}
	parent := filepath.Dir(folder)
	isPrefix := slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder)) && filepath.Base(parent) != ".local" && !Within(home, parent)
	if found == "" && isPrefix && holdsAny(parent, "lib", "lib64", "libexec", "pkg/tool") && !isProject(parent) && len(projectsIn(parent)) == 0 {
		return parent
	}
	return found
}
