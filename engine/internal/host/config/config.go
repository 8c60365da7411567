package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autocode/autocode/events"
)

// File is one config.toml.
type File struct {
	Path string
	// Found is false if there is no such file, which is no error.
	Found    bool
	Settings Settings
	// Providers maps a command provider's name to its command line.
	Providers map[string][]string
	// Approvers are the Git e-mail addresses that may approve.
	Approvers []string
	// MaxHistory and MaxFile are the limits of sessions, in bytes.
	MaxHistory, MaxFile int64
	// Keep has globs of more ignored files to copy, and KeepIgnored can turn all such copies off.
	Keep        []string
	KeepIgnored *bool
	// AgentNetwork says whether an agent's own sandbox lets a Builder reach the network. Nil leaves that to the agent.
	AgentNetwork *bool
}

// LoadUser reads the user's file, whose place the environment gives.
func LoadUser(getenv func(string) string) (File, error) {
	home := getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(home) {
		if getenv("HOME") == "" {
			return File{}, nil
		}
		home = filepath.Join(getenv("HOME"), ".config")
	}
	file := File{Path: filepath.Join(home, "autocode", "config.toml")}
	keys := file.Settings.keys()
	keys["providers"] = file.setProviders
	keys["require-approver"] = misplaced("it belongs in the project's .autocode/config.toml")
	err := file.load(keys)
	return file, err
}

// ProjectPath is where a workspace's file is.
func ProjectPath(workspace string) string {
	return filepath.Join(workspace, ".autocode", "config.toml")
}

// LoadProject reads a workspace's file.
func LoadProject(workspace string) (File, error) {
	file := File{Path: ProjectPath(workspace)}
	keys := file.Settings.keys()
	keys["providers"] = misplaced("only your own ~/.config/autocode/config.toml may define providers")
	keys["require-approver"] = list(&file.Approvers)
	err := file.load(keys)
	return file, err
}

func (f *File) load(keys map[string]setter) error {
	keys["max-history"], keys["max-file"] = size(&f.MaxHistory), size(&f.MaxFile)
	keys["keep"], keys["keep-ignored"] = list(&f.Keep), boolean(&f.KeepIgnored)
	keys["agent-network"] = boolean(&f.AgentNetwork)
	if info, err := os.Stat(f.Path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return fmt.Errorf("%s is a pipe, and must be a file", f.Path)
	}
	text, err := ReadText(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	f.Found = true
	var table map[string]any
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		return f.syntaxError(text, err)
	}
	if err := assign(table, keys); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

func (f *File) syntaxError(text string, err error) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	located, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s is not valid TOML: %s", f.Path, cause)
	}
	row, _ := located.Position()
	lines := strings.Split(text, "\n")
	line := lines[max(1, min(row, len(lines)))-1]
	if strings.ContainsAny(line, "“”‘’\u00a0") {
		cause += "; the line has a curly quote or a no-break space, as word processors type them"
	}
	return fmt.Errorf("%s, line %d, is not valid TOML: %s\n  %.200s", f.Path, row, cause, line)
}

func (f *File) setProviders(value any) error {
	providers, ok := value.(map[string]any)
	if !ok {
		return errors.New("it must be tables such as [providers.mine]")
	}
	f.Providers = map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		if name == events.ProviderTerminal {
			return fmt.Errorf("the name %q is built in; choose another", name)
		}
		var command []string
		table, _ := providers[name].(map[string]any)
		if _, ok := table["command"].(string); ok {
			return fmt.Errorf(`%s: command must be a list of arguments, such as ["python3", "agent.py"]`, name)
		}
		if err := assign(table, map[string]setter{"command": list(&command)}); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if len(command) == 0 || command[0] == "" {
			return fmt.Errorf(`%s needs a command, such as command = ["python3", "agent.py"]`, name)
		}
		f.Providers[name] = command
	}
	return nil
}
