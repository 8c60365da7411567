package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/history"
	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/engine/internal/replica"
	"github.com/autocode/autocode/events"
)

// Supplies is engine.Supplies, which documents its fields.
type Supplies struct {
	Setup   *string
	CopyIn  []local.Copy
	PassEnv []string
}

// Exposure is engine.Exposure, which documents its fields.
type Exposure struct {
	Commands      []string
	AgentSettings []string
}

// Apply puts the set-up into a run's policy, and returns the copies once they are checked against the history.
func (s Supplies) Apply(created *events.RunCreated, h *history.History) ([]local.Copy, error) {
	if s.Setup != nil {
		created.Policy.Setup = *s.Setup
	}
	for _, name := range s.PassEnv {
		if name == "" || strings.Contains(name, "=") {
			return nil, fmt.Errorf("--pass-env takes the name of a variable, and %q is none", name)
		}
	}
	var trees []events.Digest
	var tree events.Digest
	for _, event := range h.Events() {
		tree = event.SourceAfter(tree)
		trees = append(trees, tree)
	}
	return replica.CheckCopies(s.CopyIn, h.Store(), slices.Compact(trees))
}

// Commands lists every command that following the history can run.
func Commands(recorded []events.Event, policy events.Policy) (commands []string) {
	listed := map[string]bool{"": true}
	add := func(more ...string) {
		for _, command := range more {
			if !listed[command] {
				listed[command], commands = true, append(commands, command)
			}
		}
	}
	add(policy.Setup)
	add(policy.Checks...)
	add(policy.ProtectChecks...)
	for _, event := range recorded {
		if plan := history.ApprovedPlan(event); plan != nil {
			for _, criterion := range plan.Criteria {
				add(criterion.Check)
			}
			if plan.Regression != nil {
				add(plan.Regression.Command)
			}
		}
	}
	return commands
}
