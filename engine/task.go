package engine

import (
	"cmp"
	"context"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/supply/live"
	"github.com/autocode/autocode/engine/internal/supply/socket"
	"github.com/autocode/autocode/events"
)

// Task is what a new run is to do, and where.
type Task = live.Task

// Command runs the user's own command in dir, with env as its environment, and returns its exit status.
type Command = live.Command

// Settings are the flags of `autocode run`. A zero field takes its value from the
// project's configuration, else from the user's, else from the defaults.
type Settings = config.Settings

// RoleChange sets one Key of one Role to a Value. The keys are provider, model, effort and light_effort.
type RoleChange = config.RoleChange

// ParseRoleChange reads ROLE.KEY=VALUE, and suggests the right word for a misspelt one.
func ParseRoleChange(written string) (RoleChange, error) { return config.ParseRoleChange(written) }

// EveryRole returns the changes that give all roles a provider and a model, each unless it is empty.
func EveryRole(provider, model string) []RoleChange { return config.EveryRole(provider, model) }

// ParseWorkflow reads the name of a workflow that agents can serve, and suggests the right one for a misspelt one.
func ParseWorkflow(name string) (events.Workflow, error) {
	return events.Workflow(name), config.CheckWorkflow(events.Workflow(name))
}

// ReadBrief reads a brief from a file in UTF-8, or in UTF-16 with a byte-order mark.
func ReadBrief(path string) (string, error) { return config.ReadText(path) }

// Start creates a live run and captures its initial source. Call [TaskRun.Advance] to set it going.
func Start(ctx context.Context, task Task, host Host) (*TaskRun, error) {
	started, supplier, err := live.Start(ctx, task, host)
	if err != nil {
		return nil, err
	}
	return &TaskRun{run: started, live: supplier}, nil
}

// Mark captures a tool step in the dispatch that the caller runs under, and
// returns once it is captured. Outside a dispatch it does nothing and reports false.
func Mark(ctx context.Context, label string, host Host) (marked bool, err error) {
	return socket.Send(ctx, host.Getenv(socket.Variable), cmp.Or(label, "mark"))
}

// ParseCost reads an amount of dollars above zero, such as 2.50 or $5.
func ParseCost(written string) (float64, error) { return config.ParseCost(written) }
