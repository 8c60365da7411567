package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/toolcache"
)

// A hostInfo is what a confined site needs to know of the machine, and its own folders.
type hostInfo struct {
	scratch string
	// env is the user's, on top of the settings of `go env -w`.
	env []string
	// temporary is the commands' temporary folder, and canary one that they must not be able to write.
	temporary, canary string
	// ownCaches holds the folders that stand in for caches, and settings the copies in replaced.
	ownCaches, settings string
	// hidden are the credentials, and replaced maps each file of settings to a copy with no login.
	hidden   []string
	replaced map[string]string
	caches   []cache
}

// A cache is a folder of the user's that tools expect to write.
type cache struct{ variable, path string }

func readHostInfo(policy Policy) (*hostInfo, error) {
	s := &hostInfo{scratch: policy.Scratch, replaced: map[string]string{}, env: slices.Concat(goSettings(policy.Env), policy.Env)}
	s.temporary, s.canary = filepath.Join(s.scratch, "tmp"), filepath.Join(s.scratch, "canary")
	s.ownCaches, s.settings = filepath.Join(s.scratch, "caches"), filepath.Join(s.scratch, "settings")
	for _, folder := range []string{s.temporary, s.canary, s.ownCaches, s.settings} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	planted := filepath.Join(s.canary, "credential")
	if err := os.WriteFile(planted, nil, 0o600); err != nil {
		return nil, err
	}
	// A server that drops root's privileges needs a temporary folder too.
	if err := os.Chmod(s.temporary, fs.ModeSticky|0o777); err != nil {
		return nil, err
	}
	hidden, settings := Credentials(policy.Env)
	s.hidden = slices.Concat(hidden, []string{planted})
	for n, path := range settings {
		text, _ := os.ReadFile(path) // What cannot be read here cannot be read inside.
		if clean := withoutLogins(string(text)); clean != string(text) && !slices.Contains(policy.Allowed, path) {
			s.replaced[path] = filepath.Join(s.settings, strconv.Itoa(n))
			if err := os.WriteFile(s.replaced[path], []byte(clean), 0o600); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range toolcache.Variables() {
		path, _, _ := strings.Cut(environ.Get(s.env, name), ":")
		// A cache inside an original moves to the workspace with the variable that names it.
		if (filepath.IsAbs(path) && !WithinAny(path, policy.Originals) && !Within(path, policy.Workspace)) || name == "HOME" {
			s.caches = append(s.caches, cache{name, path})
		}
	}
	return s, nil
}

func goSettings(env []string) []string {
	home := environ.Get(env, "HOME")
	config := cmp.Or(environ.Get(env, "XDG_CONFIG_HOME"), home+"/.config")
	for _, path := range Real(environ.Get(env, "GOENV"), config+"/go/env", home+"/Library/Application Support/go/env") {
		if text, err := os.ReadFile(path); err == nil {
			return strings.Split(withoutLogins(string(text)), "\n")
		}
	}
	return nil
}

// redirect returns the variables that give tools folders of the sandbox's own in place of these caches.
func (s *hostInfo) redirect(caches []cache) (env []string, err error) {
	for _, cache := range caches {
		own := filepath.Join(s.ownCaches, cache.variable)
		if !isFolder(own) {
			if err := os.MkdirAll(own, 0o700); err != nil {
				return nil, err
			}
			if strings.HasSuffix(cache.variable, "HOME") {
				err = errors.Join(err, s.mirror(cache.path, own))
			}
		}
		env = append(env, cache.variable+"="+own)
	}
	// Go can fill its new module cache from the old one, with no network.
	gopath, _, _ := strings.Cut(cmp.Or(environ.Get(s.env, "GOPATH"), environ.Get(s.env, "HOME")+"/go"), ":")
	downloads := cmp.Or(environ.Get(s.env, "GOMODCACHE"), gopath+"/pkg/mod") + "/cache/download"
	if isFolder(downloads) && slices.ContainsFunc(caches, func(c cache) bool { return Within(downloads, c.path) }) {
		env = append(env, "GOPROXY=file://"+downloads+","+s.goProxy())
	}
	return env, err
}

// goProxy returns where Go downloads modules. Only Go knows its default.
func (s *hostInfo) goProxy() string {
	if set := environ.Get(s.env, "GOPROXY"); set != "" {
		return withoutLogins(set)
	}
	cmd := exec.Command("/bin/sh", "-c", "go env GOPROXY")
	// This runs outside the sandbox, so it must read nothing that a command can have written.
	cmd.Dir, cmd.Env = "/", []string{
		"PATH=" + environ.Get(s.env, "PATH"), "HOME=" + environ.Get(s.env, "HOME"), "XDG_CONFIG_HOME=" + os.DevNull, "GOENV=off", "GOTOOLCHAIN=local",
	}
	printed, _ := cmd.Output() // With no Go, the setting does not matter.
	return strings.TrimSpace(string(printed))
}

// mirror fills a new folder with links to a real one's entries, so that tool chains and settings are
// found through it. What tools write is left out, and the folders that hold both are mirrored in turn.
func (s *hostInfo) mirror(from, to string) (err error) {
	const (
		both    = " .cache .config .local share state go .cargo .m2 .gradle .yarn .bun Library Caches uv pnpm "
		written = " .npm pkg go-build golangci-lint pip pypoetry yarn Yarn berry store install registry repository caches daemon .tmp " +
			".package-cache .package-cache-mutate .global-cache ccache composer node-gyp "
	)
	entries, _ := os.ReadDir(from) // With nothing to link, the new folder is still of use.
	for _, entry := range entries {
		name, parent := entry.Name(), filepath.Base(from)
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case strings.Contains(written, " "+name+" ") && parent != ".config":
		case name == "uv" && strings.Contains(strings.ToLower(parent), "cache"), name == "git" && strings.Contains(parent, "cargo"):
		case strings.Contains(both, " "+name+" ") && isFolder(source):
			err = errors.Join(err, os.Mkdir(target, 0o700), s.mirror(source, target))
		default:
			err = errors.Join(err, os.Symlink(cmp.Or(s.replaced[source], source), target))
		}
	}
	return err
}

func temporaryFolder(path string) []string {
	return []string{"TMPDIR=" + path, "TMP=" + path, "TEMP=" + path, "GOTMPDIR=" + path}
}
