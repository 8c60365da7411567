package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/run/rundir"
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

// Prune deletes the runs and sessions that the options ask for, and those whose start was killed, and returns them. Unless it is
// named, it never deletes one that waits or is damaged, nor a session whose turn is open. The record of an undo goes with its target.
func Prune(ctx context.Context, workspace string, options PruneOptions, host Host) ([]RunInfo, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	return known.Prune(ctx, options)
}

// TrimReport says what the setting max-history has lately cost in a workspace's repository. It is empty if there is nothing to say.
func TrimReport(workspace string, host Host) string {
	known, _ := catalog.Of(workspace, host) // A workspace that is not there has no history.
	return known.TrimReport()
}
