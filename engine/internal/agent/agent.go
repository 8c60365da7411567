package agent

import (
	"context"
	"sync"
)

// Agent describes one coding agent.
type Agent struct {
	// Name is what the user calls the agent, and the name of its program.
	Name string
	// Package is the npm package that installs the program.
	Package string
	// Tested is the version of the program that AutoCode is tested with. It is empty if the agent has never been run.
	Tested string
	// ProjectSettings names, in lower case, the files and folders by which a project configures or instructs the agent.
	// A folder's name ends in a slash.
	ProjectSettings []string
	// Private says where it keeps logins and personal settings.
	Private Private
	// Hooks says how the agent reports a session that a person drives.
	Hooks HookFormat
	// Conversations says how a person goes on with a session, and how one is shortened.
	Conversations Conversations

	// ReportsCost says that the agent tells what a dispatch cost, and not only its tokens.
	ReportsCost bool

	// newDriver is nil for an agent that only has hooks, and so cannot serve a task.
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

// Private names an agent's own files, which no recording holds and no sandboxed command reads.
type Private struct {
	// Home is below the home folder, and Config and Data below the XDG folders of those names. Variables move any of them.
	Home, Config, Data, Variables []string
	// These are patterns of files in a project, as in .gitignore, and Logins are in lower case. They decide
	// what is source, so a new one for a released agent needs new rules.
	Personal, Logins, Worktrees []string
}

// AllPrivate joins one list of every agent's.
func AllPrivate(list func(Private) []string) (all []string) {
	for _, agent := range All() {
		all = append(all, list(agent.Private)...)
	}
	return all
}

// All lists the built-in agents, in order of preference. The caller must not change them.
func All() []Agent { return all() }

// all is built once, since a hook asks for it many times.
var all = sync.OnceValue(func() []Agent {
	return []Agent{codex(), claude(), opencode(), gemini(), copilot(), qwen(), cursor()}
})

// Named returns the built-in agent of that name.
func Named(name string) (Agent, bool) {
	for _, agent := range All() {
		if agent.Name == name {
			return agent, true
		}
	}
	return Agent{}, false
}

// Names lists the built-in agents, in order of preference.
func Names() (names []string) {
	for _, agent := range All() {
		names = append(names, agent.Name)
	}
	return names
}

// Providers lists the built-in agents that can serve a task, in order of preference.
func Providers() (names []string) {
	for _, agent := range All() {
		if agent.newDriver != nil {
			names = append(names, agent.Name)
		}
	}
	return names
}
