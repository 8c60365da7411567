package agent

import "context"

// Agent describes one coding agent.
type Agent struct {
	// Name is what the user calls the agent, and the name of its program.
	Name string
	// Package is the npm package that installs the program.
	Package string
	// ProjectSettings names, in lower case, the files and folders by which a project configures or instructs the agent.
	// A folder's name ends in a slash.
	ProjectSettings []string
	// Hooks says how the agent reports a session that a person drives.
	Hooks HookFormat

	// newDriver is nil for an agent that can only be recorded.
	newDriver func(*Dispatch) driver
	// usersOwn is set for a descriptor that [Command] made.
	usersOwn bool
	// login is the command that logs in.
	login string
	// diagnoses are tried before those that apply to every agent.
	diagnoses []diagnosis
	// selfTest, if set, finds a fault that would let the program start and then fail at its work.
	selfTest func(context.Context, Program) error
}

// All lists the built-in agents, in order of preference.
func All() []Agent { return []Agent{codex(), claude(), opencode(), gemini()} }

// Named returns the built-in agent of that name.
func Named(name string) (Agent, bool) {
	for _, agent := range All() {
		if agent.Name == name {
			return agent, true
		}
	}
	return Agent{}, false
}

// CanBeDriven reports whether the agent can serve a stage.
func (a Agent) CanBeDriven() bool { return a.newDriver != nil }

// Driven names the built-in agents that can serve a stage, in order of preference.
func Driven() (names []string) {
	for _, agent := range All() {
		if agent.CanBeDriven() {
			names = append(names, agent.Name)
		}
	}
	return names
}
