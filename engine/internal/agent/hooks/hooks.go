package hooks

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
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
		if len(before) > 0 && !pluginCall(before).ours() {
			return Installed{}, fmt.Errorf("%s was not written by AutoCode; rename it and try again", path)
		}
		after = []byte(format.Plugin(command(name, binary)))
	} else {
		settings, err := parseSettings(before)
		if err == nil {
			err = settings.install(command(name, binary), format)
		}
		if err != nil {
			return Installed{}, unusable(path, err)
		}
		after = settings.bytes()
	}
	if installed.Changed = !bytes.Equal(before, after); installed.Changed {
		if err := replaceFile(path, after); err != nil {
			return Installed{}, err
		}
	}
	if obstacle := obstacleTo(name, format, "", env); obstacle != "" {
		installed.Advice = strings.TrimSpace("No hook runs until you " + obstacle + ". " + format.Advice)
	}
	return installed, nil
}

// Remove takes out every hook that calls AutoCode, whoever wrote it, and reports whether there was one.
// A command that also does something else stays, and is named in the error.
func Remove(name string, env []string) (removed bool, err error) {
	format, path, before, err := load(name, env)
	if err != nil || !bytes.Contains(before, []byte("autocode")) || !bytes.Contains(before, []byte(" hook ")) && !bytes.Contains(before, []byte(`"hook"`)) {
		return false, err
	}
	if format.Plugin != nil {
		if !pluginCall(before).ours() {
			return false, nil
		}
		return true, os.Remove(path)
	}
	settings, err := parseSettings(before)
	if err != nil {
		return false, unusable(path, err)
	}
	count, mixed := settings.remove(nil)
	if count > 0 {
		if err := replaceFile(path, settings.bytes()); err != nil {
			return false, err
		}
	}
	if mixed > 0 {
		err = fmt.Errorf("%s still calls `autocode hook` in a command that also does something else; take that part out yourself", path)
	}
	return count > 0, err
}

// Found names the built-in agents that are on PATH or have a folder of settings.
func Found(env []string) (names []string) {
	for _, candidate := range agent.All() {
		folder := candidate.Hooks.Folder(env)
		if info, err := os.Stat(folder); onPath(candidate.Name, env) || err == nil && info.IsDir() && filepath.IsAbs(folder) {
			names = append(names, candidate.Name)
		}
	}
	return names
}

// locate returns the named agent's format, and the path of its file.
func locate(name string, env []string) (format agent.HookFormat, path string, err error) {
	described, ok := agent.Named(name)
	if !ok {
		return format, "", fmt.Errorf("hooks cannot be installed for the agent %q; choose one of %s", name, strings.Join(agent.Names(), ", "))
	}
	path = filepath.Join(described.Hooks.Folder(env), described.Hooks.File)
	if !filepath.IsAbs(path) {
		return format, "", fmt.Errorf("the settings of %s would be at the relative path %s; set $HOME, and any variable that moves them, to an absolute path", name, path)
	}
	return described.Hooks, path, nil
}

// load also returns the content of the file, which need not exist.
func load(name string, env []string) (format agent.HookFormat, path string, text []byte, err error) {
	if format, path, err = locate(name, env); err == nil {
		text, err = readFile(path)
	}
	return format, path, text, err
}

func unusable(path string, err error) error {
	return fmt.Errorf("%s was left as it is, because it cannot be read as settings (%w); correct it and try again", path, err)
}
