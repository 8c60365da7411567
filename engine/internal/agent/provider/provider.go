package provider

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// Builtin lists the built-in providers, in order of preference.
func Builtin() []string { return agent.Providers() }

// Provider is a program that serves stages.
type Provider struct {
	agent   agent.Agent
	argv    []string
	builtin bool
}

// Find returns the provider of that name. One of the user's commands wins over a built-in.
func Find(name string, commands map[string][]string) (Provider, error) {
	if argv, ok := commands[name]; ok {
		if len(argv) == 0 || argv[0] == "" {
			return Provider{}, fmt.Errorf("the provider %q has no command; set command under [providers.%s] in your own config.toml", name, name)
		}
		return Provider{agent: agent.Command(name), argv: slices.Clone(argv)}, nil
	}
	builtin, _ := agent.Named(name)
	if !slices.Contains(Builtin(), name) {
		known := append(Builtin(), slices.Sorted(maps.Keys(commands))...)
		return Provider{}, fmt.Errorf("unknown provider %q; choose one of %s, or define it in your own config.toml ($XDG_CONFIG_HOME/autocode, by default ~/.config/autocode)",
			name, strings.Join(known, ", "))
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return Provider{}, fmt.Errorf("the provider %s is not on PATH; install it (npm install -g %s) or choose another", name, builtin.Package)
	}
	return Provider{agent: builtin, argv: []string{path}, builtin: true}, nil
}

// Path is the program that is started.
func (p Provider) Path() string {
	if path, err := exec.LookPath(p.argv[0]); err == nil {
		return path
	}
	return p.argv[0]
}

// Probe reports whether the program can start and work here. It makes no
// model call, and does not start a command provider, whose version is empty.
func (p Provider) Probe(ctx context.Context) (version string, err error) {
	if p.builtin {
		return p.agent.Probe(ctx, p.program("", os.Environ(), process.NewTag()))
	}
	if _, err := exec.LookPath(p.argv[0]); err != nil {
		return "", fmt.Errorf("the command of the provider %s cannot start (%w); correct it in your own config.toml", p.agent.Name, err)
	}
	return "", nil
}

// Tested is the version that a built-in provider is tested with. It is empty for any other.
func (p Provider) Tested() string { return p.agent.Tested }

// ReportsCost reports whether the provider can say what a dispatch cost.
func (p Provider) ReportsCost() bool { return p.agent.ReportsCost }
