package engine

import (
	"context"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
)

// FindWorkspace returns the nearest folder from dir upwards with a .autocode or .git, else dir itself.
// The home folder, the root and a shared folder such as /tmp are never found.
func FindWorkspace(dir string, host Host) (string, error) {
	dir, err := fsutil.ExistingFolder(dir)
	if err != nil {
		return "", err
	}
	return rundir.FindWorkspace(dir, host.Getenv("HOME"))
}

// RunInfo sums up one of a workspace's runs.
type RunInfo = catalog.Entry

// Runs lists a workspace's task runs and its repository's sessions, newest first. A damaged one is listed with its problem.
func Runs(ctx context.Context, workspace string, host Host) ([]RunInfo, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	return known.List(ctx)
}

// NewestRun returns the folder of a workspace's newest task run or, only if it has none, of its newest session.
func NewestRun(ctx context.Context, workspace string, host Host) (string, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return "", err
	}
	return known.NewestTaskRun(ctx)
}

// FindRun returns the folder of a workspace's task run or session with a name. The empty name is the newest of either kind.
func FindRun(ctx context.Context, workspace, name string, host Host) (string, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return "", err
	} else if name == "" {
		return known.Newest(ctx)
	}
	return known.Named(name)
}

// PruneOptions narrow what [Prune] deletes. A run goes only if it passes both tests.
type PruneOptions = catalog.PruneOptions

// Prune deletes finished runs and sessions, and those whose start was killed, and returns them. It never deletes
// one that runs, waits or is damaged, nor a session whose turn is open, nor unless asked a task run that is paused.
func Prune(ctx context.Context, workspace string, options PruneOptions, host Host) ([]RunInfo, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	return known.Prune(ctx, options)
}

// LogOptions narrow what [Log] returns. A zero field narrows nothing.
type LogOptions = catalog.Filter

// Turn is what an agent did for one prompt of a session, or in one dispatch of a task run.
type Turn struct {
	// Position is NAME:AT, such as claude-3fa9c2d1:turn#2.
	Position string    `json:"position"`
	RunDir   string    `json:"run_dir"`
	Agent    string    `json:"agent"`
	Model    string    `json:"model,omitempty"`
	At       time.Time `json:"at"`
	// Prompt is what the person last asked for, and Answer the agent's answer or summary.
	Prompt string `json:"prompt"`
	Answer string `json:"answer"`
	// Trouble says why the turn did not end well, or that it is still under way.
	Trouble string `json:"trouble,omitempty"`
	// Paths are the files that the agent changed. In a session, what changed while none of its calls was open is not among them.
	Paths       []string             `json:"paths"`
	Calls       []Call               `json:"calls"`
	Usage       events.Usage         `json:"usage"`
	Commits     []events.Commit      `json:"commits,omitempty"`
	NotCaptured []events.NotCaptured `json:"not_captured,omitempty"`
}

// Call is one of a turn's tool steps.
type Call struct {
	Position string   `json:"position"`
	Label    string   `json:"label"`
	Paths    []string `json:"paths"`
	// Exact is false if some of the paths may have been changed by another call or a person.
	Exact bool `json:"exact"`
}

// Log returns what agents did in a workspace's task runs and in all worktrees of its repository, newest turn first.
func Log(ctx context.Context, workspace string, options LogOptions, host Host) ([]Turn, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	turns, err := known.Log(ctx, options, host.Observer)
	return convert(turns, func(turn catalog.Turn) Turn { return turnOf(turn.Turn, turn.Name+":", turn.Dir) }), err
}

// Turns describes the history's dispatches, oldest first. Their positions have no name.
func (h *History) Turns(ctx context.Context) ([]Turn, error) {
	turns, err := h.inner.Turns(ctx, 0)
	return convert(turns, func(turn history.Turn) Turn { return turnOf(turn, "", h.inner.Dir) }), err
}

// turnOf makes empty lists that are not nil, so that they are [] in JSON.
func turnOf(turn history.Turn, prefix, dir string) Turn {
	public := Turn{
		Position: prefix + string(turn.Dispatch), RunDir: dir, Agent: turn.Agent, Model: turn.Model, At: turn.At,
		Prompt: turn.Prompt, Answer: turn.Answer, Trouble: turn.Trouble, Paths: append([]string{}, turn.Paths...), Calls: []Call{},
		Usage: turn.Usage, Commits: turn.Notes.Commits, NotCaptured: turn.Notes.NotCaptured,
	}
	for _, call := range turn.Calls {
		public.Calls = append(public.Calls, Call{prefix + call.At, call.Label, append([]string{}, call.Paths...), call.Exact})
	}
	return public
}
