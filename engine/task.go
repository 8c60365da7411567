package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/supply/live"
	"github.com/autocode/autocode/engine/internal/supply/steps"
	"github.com/autocode/autocode/events"
)

// Task is what a new run is to do, and where.
type Task struct {
	Brief string
	// Dir is where agents and checks start. It defaults to the current folder, or to Workspace if that lies elsewhere.
	Dir string
	// Workspace defaults to the nearest folder from Dir upwards with a .autocode or .git, else Dir.
	Workspace string
	Settings  Settings
	// Command, if set, makes this a run of the record workflow.
	Command Command
}

// Command runs the user's own command in dir, with env as its environment, and returns its exit status.
type Command func(ctx context.Context, dir string, env []string) (status int, err error)

// Settings are the flags of `autocode run`. A zero field takes its value from the
// project's configuration, else from the user's, else from the defaults.
type Settings struct {
	// Name is the run's folder in WORKSPACE/.autocode/runs. The default has the date and time.
	Name string
	// Workflow pins the workflow. Without a pin an agent recognizes it.
	Workflow events.Workflow
	// Provider and Model apply to every role, and Roles then adjusts single ones.
	Provider string
	Model    string
	Roles    []RoleChange

	Checks         []string
	Setup          *string
	MaxBuilds      int
	MaxPlanReviews int
	Timeout        time.Duration
	CheckTimeout   time.Duration
	Include        []string
	Exclude        []string
	Protect        []string
	ProtectChecks  []string
	VisualRefs     []string
	Progressive    *bool
	// MaxCost is in dollars.
	MaxCost float64
}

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
	started, supplier, err := live.Start(ctx, live.Task{
		Brief: task.Brief, Dir: task.Dir, Workspace: task.Workspace, Settings: config.Settings(task.Settings), Command: live.Command(task.Command),
	}, host.inner())
	if err != nil {
		return nil, err
	}
	return &TaskRun{run: started, live: supplier}, nil
}

// Mark captures a tool step in the dispatch that the caller runs under, and
// returns once it is captured. Outside a dispatch it does nothing and reports false.
func Mark(ctx context.Context, label string, host Host) (marked bool, err error) {
	return steps.Send(ctx, host.inner().Getenv(steps.SocketVariable), cmp.Or(label, "mark"))
}
