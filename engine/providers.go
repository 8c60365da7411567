package engine

import "github.com/autocode/autocode/engine/internal/agent"

// BuiltinProviders names the agents that can serve a stage with no configuration, in order of preference.
func BuiltinProviders() []string { return agent.Providers() }

// Agents names the agents whose hooks [Enable] can install.
func Agents() []string { return agent.Names() }
