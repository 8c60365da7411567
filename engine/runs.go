package engine

import (
	"os"
	"time"

	"github.com/autocode/autocode/engine/internal/catalog"
	"github.com/autocode/autocode/engine/internal/local"
)

// FindWorkspace returns the nearest folder from dir upwards with a .autocode or .git, else dir itself.
// The home folder, the root and a shared folder such as /tmp are never found.
func FindWorkspace(dir string) (string, error) {
	dir, err := local.ExistingFolder(dir)
	if err != nil {
		return "", err
	}
	return local.FindWorkspace(dir, os.Getenv("HOME"))
}

// RunInfo sums up one of a workspace's runs.
type RunInfo struct {
	Name    string    `json:"name"`
	Dir     string    `json:"run_dir"`
	Created time.Time `json:"created"`
	// Status is empty for a run that cannot be opened, and Problem then says why.
	Status  Status `json:"status"`
	Problem string `json:"problem,omitempty"`
	// Size is in bytes.
	Size  int64  `json:"size"`
	Brief string `json:"brief"`
}

func infoOf(e catalog.Entry) RunInfo {
	return RunInfo{Name: e.Name, Dir: e.Dir, Created: e.Created, Status: Status(e.Status), Problem: e.Problem, Size: e.Size, Brief: e.Brief}
}

// Runs lists a workspace's runs, newest first. A damaged run is listed with its problem.
func Runs(workspace string) ([]RunInfo, error) {
	entries, err := catalog.List(workspace)
	return convert(entries, infoOf), err
}

// NewestRun returns the folder of a workspace's newest run.
func NewestRun(workspace string) (string, error) { return catalog.Newest(workspace) }

// PruneOptions narrow what [Prune] deletes. A run goes only if it passes both tests.
type PruneOptions struct {
	// Keep spares this many of the newest finished runs.
	Keep int
	// OlderThan spares the runs that were created more recently.
	OlderThan time.Duration
	DryRun    bool
}

// Prune deletes finished runs and returns them. It never deletes one that runs, waits, is paused or is damaged.
func Prune(workspace string, options PruneOptions) ([]RunInfo, error) {
	pruned, err := catalog.Prune(workspace, catalog.PruneOptions(options))
	return convert(pruned, infoOf), err
}
