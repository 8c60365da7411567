package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/events"
)

// EnableOptions say whose sessions to record, and where.
type EnableOptions struct {
	// Workspace is a worktree of the repository to record. If it is empty, every repository is recorded.
	Workspace string
	// Agents are those whose hooks are installed. The default is all that are found.
	Agents []string
	// Binary is the absolute path of the autocode program that the hooks call.
	Binary string
}

// HookedAgent says how an agent's hooks were installed.
type HookedAgent = session.Hooked

// Enable installs agents' hooks, so that each of their sessions is recorded from now on. It keeps the user's other settings.
func Enable(ctx context.Context, options EnableOptions, host Host) ([]HookedAgent, error) {
	worktree, err := worktreeOrAll(options.Workspace, host)
	if err != nil {
		return nil, err
	}
	return session.Enable(ctx, worktree, options.Agents, options.Binary, host)
}

// Disable stops recording a workspace's repository or, if workspace is empty, every repository.
// With none left it takes the hooks out, and returns the agents that had them. History stays.
func Disable(workspace string, host Host) (unhooked []string, err error) {
	worktree, err := worktreeOrAll(workspace, host)
	if err != nil {
		return nil, err
	}
	return session.Disable(worktree, host)
}

func worktreeOrAll(workspace string, host Host) (*session.Workspace, error) {
	if workspace == "" {
		return nil, nil
	}
	return session.At(workspace, host)
}

// Hook records what the named agent gave to a hook, where recording is on. It never fails: [HookTrouble] tells what went wrong.
//
// If the session is too long to journal while an agent waits, or the history is past max-history and too
// large to trim then, Hook returns the workspace. The caller should then have another process call [CatchUp] on it.
func Hook(ctx context.Context, agent string, input []byte, host Host) (toCatchUp string) {
	return session.Hook(ctx, agent, input, host)
}

// CatchUp waits a moment, and then does the work that [Hook] has left. It never fails either.
func CatchUp(ctx context.Context, workspace string, host Host) { session.CatchUp(ctx, workspace, host) }

// Feed is [Hook] for a program that plays the agent itself. It records in the given workspace
// whether or not recording is on there, needs no installed hook, and returns what goes wrong.
func Feed(ctx context.Context, workspace, agent string, input []byte, host Host) error {
	worktree, err := session.At(workspace, host)
	if err != nil {
		return err
	}
	return worktree.Feed(ctx, agent, input)
}

// Trim journals what hooks have left for later. It then removes the oldest sessions of a workspace's repository, but none of the
// last 7 days, until its history is within max-history. It returns them.
func Trim(ctx context.Context, workspace string, host Host) ([]RunInfo, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	return known.Trim(ctx)
}

// HookTrouble sums up what has lately gone wrong in the hooks of a workspace's repository. It is empty if nothing has.
func HookTrouble(workspace string, host Host) string {
	worktree, err := session.At(workspace, host)
	if err != nil {
		return ""
	}
	return worktree.TroubleSummary()
}

// CheckOptions say which checks to run, and in which session. Commands that are not given
// come from the configuration, and else from the session's last round.
type CheckOptions struct {
	// Dir is the session's folder. The default is the newest session of Workspace.
	Dir, Workspace string
	Checks         []string
	Setup          *string
}

// Check runs checks on a session's files as they are now, and journals the round there, also in the
// middle of a turn. It returns the session, whose status is then current if they passed, and paused if not.
func Check(ctx context.Context, options CheckOptions, host Host) (*TaskRun, error) {
	dir := options.Dir
	if dir == "" {
		known, err := catalog.Of(options.Workspace, host)
		if err != nil {
			return nil, err
		}
		if dir, err = known.NewestSession(ctx); err != nil {
			return nil, err
		}
	}
	if rundir.IsSession(dir) {
		if err := session.Check(ctx, dir, options.Checks, options.Setup, host); err != nil {
			return nil, err
		}
		return Open(dir, host)
	}
	fork, err := Open(dir, host)
	if err != nil {
		return nil, err
	}
	if err := fork.check(ctx, options); err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	return fork, nil
}

// check is [Check] for the fork of a session, which is a run in a workspace of its own.
func (r *TaskRun) check(ctx context.Context, options CheckOptions) error {
	if workflow := r.run.State().Workflow; workflow != events.WorkflowSession {
		return fmt.Errorf("%s is a task run, which runs its own checks; only a session takes `autocode check`", r.Dir())
	}
	if err := r.claimForPerson(); err != nil {
		return err
	}
	decision, err := session.Decision(options.Checks, options.Setup, r.run.State().Created.Policy, r.Workspace(), r.run.Host)
	if err != nil {
		return err
	}
	if err := r.run.Accept(decision); err != nil {
		return err
	}
	return r.Advance(ctx)
}
