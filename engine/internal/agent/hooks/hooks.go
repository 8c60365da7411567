package hooks

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/shell"
)

// Installed is the outcome of [Install].
type Installed struct {
	// File holds the hooks.
	File string
	// Changed is false if they were there already.
	Changed bool
	// Advice says what the user must still do, if anything.
	Advice string
}

// Install makes the named agent call binary, an absolute path, as its hook. env is the user's environment.
func Install(name, binary string, env []string) (Installed, error) {
	format, path, before, err := load(name, env)
	if err != nil {
		return Installed{}, err
	}
	installed := Installed{File: path, Advice: format.Advice}
	var after []byte
	if format.Plugin != nil {
		if len(before) > 0 && !isOurs(name, string(before)) {
			return Installed{}, fmt.Errorf("%s was not written by AutoCode; rename it and try again", path)
		}
		after = []byte(format.Plugin(command(name, binary)))
	} else {
		settings, err := parseSettings(before)
		if err == nil {
			err = settings.install(name, command(name, binary), format.Events)
		}
		if err != nil {
			return Installed{}, unusable(path, err)
		}
		if settings.has(format.OffSwitch) {
			key := strings.ReplaceAll(format.OffSwitch.Pointer[1:], "/", ".")
			installed.Advice = strings.TrimSpace(fmt.Sprintf("No hook runs until you remove %s from %s. %s", key, path, format.Advice))
		}
		after = settings.bytes()
	}
	if installed.Changed = !bytes.Equal(before, after); installed.Changed {
		if err := replaceFile(path, after); err != nil {
			return Installed{}, err
		}
	}
	return installed, nil
}

// Remove takes out what [Install] put in, whichever binary it named. It does nothing if that is not there.
func Remove(name string, env []string) error {
	format, path, before, err := load(name, env)
	if err != nil || !isOurs(name, string(before)) {
		return err
	}
	if format.Plugin != nil {
		return os.Remove(path)
	}
	settings, err := parseSettings(before)
	if err != nil {
		return unusable(path, err)
	}
	settings.remove(name, nil)
	return replaceFile(path, settings.bytes())
}

// IsInstalled reports whether the named agent's settings can be read, and call AutoCode for every event that it needs.
func IsInstalled(name string, env []string) bool {
	format, _, text, err := load(name, env)
	if err != nil || format.Plugin != nil {
		return isOurs(name, string(text))
	}
	settings, err := parseSettings(text)
	return err == nil && !slices.ContainsFunc(format.Events, func(event agent.HookEvent) bool { return settings.ourHandler(name, event.Name) == nil })
}

// Found names the built-in agents that are on PATH or have a folder of settings.
func Found(env []string) (names []string) {
	for _, candidate := range agent.All() {
		onPath := slices.ContainsFunc(filepath.SplitList(environ.Get(env, "PATH")), func(dir string) bool {
			info, err := os.Stat(filepath.Join(dir, candidate.Name))
			return err == nil && filepath.IsAbs(dir) && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		})
		folder := candidate.Hooks.Folder(env)
		if info, err := os.Stat(folder); onPath || err == nil && info.IsDir() && filepath.IsAbs(folder) {
			names = append(names, candidate.Name)
		}
	}
	return names
}

// command is the shell command of a hook. It must stay the same in every release, because Codex trusts its hash.
//
// An agent shows or obeys what a hook prints, and takes status 2 as a veto. A binary that is
// missing or too old leaves the input unread, for the one on PATH. If that fails too the input
// is drained, because an agent reports a broken pipe. Codex runs this in the user's own
// shell, and fish gives up at a command that it cannot find, which test and env prevent. There is
// no variable, because Gemini CLI would expand it.
func command(name, binary string) string {
	return fmt.Sprintf("test -x %[1]s && %[1]s hook %s >/dev/null 2>&1%s>/dev/null 2>&1 || cat >/dev/null 2>&1 || true", shell.Join([]string{binary}), name, fallback(name))
}

func fallback(name string) string { return " || env autocode hook " + name + " " }

// isOurs reports whether text holds a command that [Install] wrote.
func isOurs(name, text string) bool { return strings.Contains(text, fallback(name)) }

// load returns the named agent's format, and the path and content of its file, which need not exist.
func load(name string, env []string) (format agent.HookFormat, path string, text []byte, err error) {
	described, ok := agent.Named(name)
	if !ok {
		return format, "", nil, fmt.Errorf("hooks cannot be installed for the agent %q; choose one of %s", name, strings.Join(agent.Names(), ", "))
	}
	format = described.Hooks
	path = filepath.Join(format.Folder(env), format.File)
	if !filepath.IsAbs(path) {
		return format, "", nil, fmt.Errorf("the settings of %s would be at the relative path %s; set $HOME, and any variable that moves them, to an absolute path", name, path)
	}
	text, err = readFile(path)
	return format, path, text, err
}

func unusable(path string, err error) error {
	return fmt.Errorf("%s was left as it is, because it cannot be read as settings (%w); correct it and try again", path, err)
}
