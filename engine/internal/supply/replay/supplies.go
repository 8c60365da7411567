package replay

import (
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

// Supplies is engine.Supplies, which documents its fields.
type Supplies struct {
	Setup            *string
	CopyIn           []rundir.Copy
	PassEnv          []string
	Allow            []string
	Sandbox, Network bool
}

// Exposure is engine.Exposure, which documents its fields.
type Exposure struct {
	Commands         []string
	AgentSettings    []string
	Sandbox, Network bool
}

// Exposing returns the exposure of commands that run with these supplies.
func (s Supplies) Exposing(commands []string) Exposure {
	return Exposure{Commands: commands, Sandbox: s.Sandbox, Network: s.Network || !s.Sandbox}
}

// Walls returns what the commands of a history may reach. Recording is the history itself or its export, and is verified.
func (s Supplies) Walls(host caller.Host, h, recording *history.History) (rundir.SandboxPolicy, error) {
	walls, err := isolation.Ask(s.Allow, s.Sandbox, s.Network)
	if err != nil {
		return walls, err
	}
	walls.NoDownloads = s.Setup != nil && *s.Setup == ""
	commands, err := s.Commands(recording)
	return isolation.Around(walls, host, h, recording, commands), err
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

func checkCopies(copies []rundir.Copy, store source.Store, recorded []events.Event) ([]rundir.Copy, error) {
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
