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
	// env is the user's, on top of the settings of `go env -w`.
	env []string
	// temporary is the commands' temporary folder, and canary one that they must not be able to write.
	temporary, canary string
	// own holds the folders that stand in for the user's, and settings the copies in replaced.
	own, settings string
	// private is all that is out of view, and hidden are the credentials, which stay so even in a folder that is shown.
	private, hidden []string
	// replaced maps each file of settings to a copy with no login.
	replaced map[string]string
	// homes are the user's folders, such as HOME, that commands find empty but for what is shown.
	homes []home
	// readable, tools and caches are shown. Where a layer can be put over the last two, commands may also write them.
	readable, tools, caches []string
	// links maps each other spelling of a shown path to that path.
	links map[string]string
	// moved are the variables that must lead to a folder in own, since none can be put at their path.
	moved []string
}

// A home is a folder that a variable names, and in which tools expect to write.
type home struct{ variable, path, own string }

// homeVariables name folders that hold more than a cache.
const homeVariables = `HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_HOME GOPATH CARGO_HOME CARGO_TARGET_DIR GRADLE_USER_HOME COMPOSER_HOME`

func readHostInfo(policy Policy) (*hostInfo, error) {
	h := &hostInfo{replaced: map[string]string{}, links: map[string]string{}, env: slices.Concat(goSettings(policy.Env), policy.Env), private: privateFolders()}
	h.temporary, h.canary = filepath.Join(policy.Scratch, "tmp"), filepath.Join(policy.Scratch, "canary")
	h.own, h.settings = filepath.Join(policy.Scratch, "own"), filepath.Join(policy.Scratch, "settings")
	for _, folder := range []string{h.temporary, h.canary, h.own, h.settings} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	planted := filepath.Join(h.canary, "credential")
	if err := os.WriteFile(planted, nil, 0o600); err != nil {
		return nil, err
	}
	// A server that drops root's privileges needs a temporary folder too.
	if err := os.Chmod(h.temporary, fs.ModeSticky|0o777); err != nil {
		return nil, err
	}
	hidden, settings := Credentials(policy.Env)
	h.hidden = slices.Concat(hidden, []string{planted})
	if err := h.findHomes(policy); err != nil {
		return nil, err
	}
	caches := namedBy(h.env, "NPM_CONFIG_CACHE")
	for _, cache := range toolcache.Folders(h.env) {
		caches = append(caches, cache.Path)
	}
	h.tools, h.caches = h.show(policy, toolChains(h.env)), slices.DeleteFunc(h.show(policy, caches), func(path string) bool { return !isFolder(path) })
	h.readable = h.show(policy, slices.Concat(strings.Fields(systemExtras), namedBy(h.env, settingsVariables)))
	return h, errors.Join(h.replaceSettings(policy, settings), h.copySettings(policy))
}

// findHomes gives each variable that says where tools write a folder that they can write.
func (h *hostInfo) findHomes(policy Policy) error {
	for _, name := range toolcache.Variables() {
		path, _, _ := strings.Cut(environ.Get(h.env, name), ":")
		// A folder inside an original moves to the workspace with the variable that names it.
		if name != "HOME" && (!filepath.IsAbs(path) || WithinAny(path, policy.Originals) || Within(path, policy.Workspace) || h.inHome(path) != "") {
			continue
		}
		own, found := filepath.Join(h.own, name), Real(path)
		if err := errors.Join(clearWay(h.own, name), os.MkdirAll(own, 0o700)); err != nil {
			return err
		}
		switch {
		case len(found) == 0 || !isFolder(path) || found[0] == "/" || slices.Contains(strings.Fields(systemFolders), found[0][1:]):
			h.moved = append(h.moved, name)
		case slices.Contains(strings.Fields(homeVariables), name):
			h.link(path, found[0])
			h.homes = append(h.homes, home{name, found[0], own})
		}
	}
	return nil
}

// inHome returns where a path of one of the homes is in the sandbox's own folder, or nothing for any other path.
func (h *hostInfo) inHome(path string) string {
	path = h.spell(path)
	for _, home := range slices.Backward(h.homes) {
		if Within(path, home.path) {
			return home.own + strings.TrimPrefix(path, home.path)
		}
	}
	return ""
}

// spell returns a path with the links resolved that lead to a home, and no others.
func (h *hostInfo) spell(path string) string {
	path = filepath.Clean(path)
	for _, home := range h.homes {
		if given := filepath.Clean(environ.Get(h.env, home.variable)); Within(path, given) {
			return home.path + strings.TrimPrefix(path, given)
		}
	}
	return path
}

func (h *hostInfo) link(path, target string) {
	if path = h.spell(path); path != target {
		h.links[path] = target
	}
}

// show returns the outermost of the paths that exist and may be seen, with their links resolved.
func (h *hostInfo) show(policy Policy, paths []string) (shown []string) {
	var found []string
	never := slices.Concat(slices.DeleteFunc(slices.Clone(policy.Originals), policy.holdsHome), policy.Hidden, h.hidden, []string{policy.Workspace})
	for _, path := range paths {
		for _, target := range Real(path) {
			holdsHome := slices.ContainsFunc(h.homes, func(home home) bool { return Within(home.path, target) })
			if WithinAny(target, never) || WithinAny(filepath.Clean(path), never) || holdsHome {
				continue
			}
			if h.link(path, target); !slices.Contains([]string{"/", "/tmp", "/var/tmp", "/run", "/var/run"}, target) {
				found = append(found, target)
			}
		}
	}
	slices.Sort(found)
	for _, path := range slices.Compact(found) {
		// What lies in a home or a private folder is not seen through a folder above that.
		if !slices.ContainsFunc(shown, func(above string) bool { return Within(path, above) && h.isPrivate(above) }) {
			shown = append(shown, path)
		}
	}
	return shown
}

// outOfView returns the private folders and the homes, but for any that is shown as a whole.
func (h *hostInfo) outOfView() []string {
	folders := slices.Clone(h.private)
	for _, home := range h.homes {
		folders = append(folders, home.path)
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return slices.Contains(h.shown(), folder) })
}

func (h *hostInfo) shown() []string { return slices.Concat(h.readable, h.tools, h.caches) }

func (h *hostInfo) isPrivate(path string) bool {
	return WithinAny(path, h.private) || h.inHome(path) != "" || Within(path, "/tmp")
}

// replaceSettings makes a copy of each file of settings that holds a login, or a variable that commands do not get.
func (h *hostInfo) replaceSettings(policy Policy, files []string) error {
	for n, path := range files {
		text, _ := os.ReadFile(path) // What cannot be read here cannot be read inside.
		if clean := withoutLogins(withoutUnlisted(path, string(text))); clean != string(text) && !slices.Contains(policy.Allowed, path) {
			h.replaced[path] = filepath.Join(h.settings, strconv.Itoa(n))
			if err := os.WriteFile(h.replaced[path], []byte(clean), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// copySettings puts the user's settings into the sandbox's own homes, and shows the certificates that they name.
func (h *hostInfo) copySettings(policy Policy) error {
	own, err := os.OpenRoot(h.own)
	if err != nil {
		return err
	}
	defer own.Close()
	for _, path := range settingsIn([]string{environ.Get(h.env, "HOME")}, h.env) {
		for _, target := range Real(path) {
			text, _ := os.ReadFile(cmp.Or(h.replaced[target], target))
			h.readable = append(h.readable, h.show(policy, certificatesIn(string(text)))...)
			name, inHome := strings.CutPrefix(h.inHome(path), h.own+"/")
			// Whatever an earlier command has put in the way stays there.
			if _, err := own.Lstat(name); inHome && errors.Is(err, fs.ErrNotExist) && own.MkdirAll(filepath.Dir(name), 0o700) == nil {
				_ = own.WriteFile(name, text, 0o600)
			}
		}
	}
	return nil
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

// redirect returns the variables that lead tools to the sandbox's own folders.
func (h *hostInfo) redirect(variables []string) (env []string) {
	for _, name := range variables {
		env = append(env, name+"="+filepath.Join(h.own, name))
	}
	return env
}

// goDownloads returns the folder from which Go can fill an empty module cache with no network, if there is one.
func (h *hostInfo) goDownloads() string {
	gopath, _, _ := strings.Cut(cmp.Or(environ.Get(h.env, "GOPATH"), environ.Get(h.env, "HOME")+"/go"), ":")
	return append(Real(cmp.Or(environ.Get(h.env, "GOMODCACHE"), gopath+"/pkg/mod")+"/cache/download"), "")[0]
}

// goProxy returns the variable that has Go look in a folder of downloads first. Only Go knows where it looks by default.
func (h *hostInfo) goProxy(downloads string) string {
	first := "GOPROXY=file://" + downloads + ","
	if set := environ.Get(h.env, "GOPROXY"); set != "" {
		return first + withoutLogins(set)
	}
	cmd := exec.Command("/bin/sh", "-c", "go env GOPROXY")
	// This runs outside the sandbox, so it must read nothing that a command can have written.
	cmd.Dir, cmd.Env = "/", []string{
		"PATH=" + environ.Get(h.env, "PATH"), "HOME=" + environ.Get(h.env, "HOME"), "XDG_CONFIG_HOME=" + os.DevNull, "GOENV=off", "GOTOOLCHAIN=local",
	}
	printed, _ := cmd.Output() // With no Go, the setting does not matter.
	return first + strings.TrimSpace(string(printed))
}

// clearWay removes what an earlier command left in one of the sandbox's own folders that would lead a new entry somewhere else.
func clearWay(folder, name string) error {
	for part := range strings.SplitSeq(strings.Trim(name, "/"), "/") {
		folder = filepath.Join(folder, part)
		if info, err := os.Lstat(folder); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return os.Remove(folder)
		}
	}
	return nil
}

func temporaryFolder(path string) []string {
	return []string{"TMPDIR=" + path, "TMP=" + path, "TEMP=" + path, "GOTMPDIR=" + path}
}
