package engine

import (
	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/agent/hooks"
)

// BuiltinProviders names the agents that can serve a stage with no configuration, in order of preference.
func BuiltinProviders() []string { return agent.Providers() }

// Agents names the agents whose hooks [Enable] can install.
func Agents() []string { return agent.Names() }

// InstallSkill gives one of [Agents] a short skill that tells it how to call binary, and returns the skill's file.
// [Disable] removes it with the hooks.
func InstallSkill(name, binary string, host Host) (file string, err error) {
	return hooks.InstallSkill(name, binary, host.Environ())
}
