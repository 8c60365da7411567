package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Supplies are what a recording's checks need and did not bring along.
type Supplies struct {
	// Setup, if not nil, takes the place of the recorded set-up command.
	Setup  *string
	CopyIn []rundir.Copy
	// PassEnv names the variables that stay in the checks' environment, though they are secret or not on the sandbox's list.
	PassEnv []string
	// Allow lists paths that the checks may use though they are in the original workspace, or hidden by the sandbox.
	Allow []string
	// Sandbox lets set-up and checks write only the workspace, and read only the system and tool chains. It gives
	// checks no network but loopback, unless Network is set. Where there is none, the error is [isolation.ErrNoSandbox].
	Sandbox, Network bool
	// NoSandbox does without it for a recording that this user did not make, which otherwise gets it unasked.
	NoSandbox bool
	// Elsewhere runs the checks as on another person's machine, where the path of the original workspace leads nowhere.
	Elsewhere bool
}

// For returns the supplies for one history, with the sandbox if that is a stranger's.
func (s Supplies) For(host caller.Host, h *history.History) Supplies {
	s.Sandbox = s.Sandbox || !s.NoSandbox && !isolation.IsOwn(host, h)
	return s
}

// Exposure is the part of a recording that will run on this machine.
type Exposure struct {
	Commands []string
	// AgentSettings are files in the tree that configure the agents which a fork starts.
	AgentSettings []string
	// Sandbox says that the commands run in one, and Network that checks have the network. A set-up always has it.
	Sandbox, Network bool
}

// Exposing returns the exposure of commands that run with these supplies.
func (s Supplies) Exposing(commands []string) Exposure {
	return Exposure{Commands: commands, Sandbox: s.Sandbox, Network: s.Network || !s.Sandbox}
}

// SandboxPolicy returns what the commands of a history may reach. Recording is the history itself or its export, and is verified.
func (s Supplies) SandboxPolicy(host caller.Host, h, recording *history.History) (rundir.SandboxPolicy, error) {
	commands, err := s.Commands(recording)
	if err != nil {
		return rundir.SandboxPolicy{}, err
	}
	limits, err := isolation.Ask(s.Allow, s.For(host, h).Sandbox, s.Network)
	// What has no commands needs no sandbox yet. One that is given later meets the error then.
	if errors.Is(err, isolation.ErrNoSandbox) && len(commands) == 0 {
		err = nil
	}
	limits.NoDownloads, limits.PassEnv, limits.Foreign = s.Setup != nil && *s.Setup == "", s.PassEnv, !isolation.IsOwn(host, h)
	limits.Elsewhere = s.Elsewhere
	return isolation.Around(limits, host, h, recording, commands), err
}

// Apply puts the set-up into a run's policy, and returns the copies once they are checked against the history.
func (s Supplies) Apply(created *events.RunCreated, h *history.History) ([]rundir.Copy, error) {
	if s.Setup != nil {
		created.Policy.Setup = *s.Setup
	}
	for _, name := range s.PassEnv {
		if name == "" || strings.Contains(name, "=") {
			return nil, fmt.Errorf("--pass-env takes the name of a variable, and %q is none", name)
		}
	}
	return checkCopies(s.CopyIn, h.Store(), h.Events())
}

func checkCopies(copies []rundir.Copy, store source.Payloads, recorded []events.Event) ([]rundir.Copy, error) {
	var trees []events.Digest
	var tree events.Digest
	for _, event := range recorded {
		tree = event.SourceAfter(tree)
		trees = append(trees, tree)
	}
	return replica.CheckCopies(copies, store, slices.Compact(trees))
}

// SetupCommands lists what can run as the set-up of a history: what was named and, wherever nothing was, what was inferred.
func (s Supplies) SetupCommands(h *history.History) ([]string, error) {
	recorded := h.Events()
	paths, installs, err := checks.Inferred(h.Store(), recorded)
	if s.Setup != nil {
		return distinct(append(paths, *s.Setup)), err
	}
	commands := []string{history.SetupAt(recorded, 1)}
	for _, event := range recorded {
		if decision, ok := event.Data.(*events.DecisionMade); ok && decision.Kind == events.DecisionCheck {
			commands = append(commands, decision.Setup)
		}
	}
	if slices.Contains(commands, "") {
		commands = append(commands, installs...)
	}
	return distinct(append(paths, commands...)), err
}

func distinct(commands []string) []string {
	listed := map[string]bool{"": true}
	return slices.DeleteFunc(commands, func(command string) bool {
		repeated := listed[command]
		listed[command] = true
		return repeated
	})
}

// Commands lists every command that following the history can run.
func (s Supplies) Commands(h *history.History) ([]string, error) {
	setup, err := s.SetupCommands(h)
	policy := h.Created().Policy
	commands := slices.Concat(setup, policy.Checks, policy.ProtectChecks)
	for _, event := range h.Events() {
		if decision, ok := event.Data.(*events.DecisionMade); ok {
			commands = append(commands, decision.Checks...)
		}
		if plan := history.ApprovedPlan(event); plan != nil {
			for _, criterion := range plan.Criteria {
				commands = append(commands, criterion.Check)
			}
			if plan.Regression != nil {
				commands = append(commands, plan.Regression.Command)
			}
		}
	}
	return distinct(commands), err
}
