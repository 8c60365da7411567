package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/history"
	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/refusal"
)

// Entry is engine.RunInfo, which documents its fields.
type Entry struct {
	Name, Dir string
	Created   time.Time
	Status    history.Status
	Problem   string
	Size      int64
	Brief     string
}

// List lists a workspace's runs, newest first. A damaged run is listed with its problem.
func List(workspace string) ([]Entry, error) {
	runs, err := runsOf(workspace)
	infos := make([]Entry, len(runs))
	for n, run := range runs {
		info := Entry{Name: filepath.Base(run.Dir), Dir: run.Dir, Created: run.Created, Size: folderSize(run.Dir)}
		err := info.describe()
		if refused := refusal.As(err); refused != nil {
			info.Problem = refused.Message
		} else if err != nil {
			info.Problem = err.Error()
		}
		infos[n] = info
	}
	return infos, err
}

func runsOf(workspace string) ([]local.Run, error) {
	workspace, err := local.ExistingFolder(workspace)
	if err != nil {
		return nil, err
	}
	return local.Runs(workspace)
}

// describe fills in what the run's journal says.
func (e *Entry) describe() error {
	saved, err := history.Open(e.Dir)
	if err != nil {
		return err
	}
	defer saved.Close()
	standing, err := saved.Standing()
	if err != nil {
		return err
	} else if standing.Mismatch != nil {
		return standing.Mismatch
	}
	if _, err := local.Load(e.Dir); err != nil {
		return err
	}
	e.Status, e.Brief = standing.Status, saved.Created().Brief
	return nil
}

func folderSize(dir string) (size int64) {
	entries, _ := os.ReadDir(dir) // A run that cannot be read says so when it is opened.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// Newest returns the folder of a workspace's newest run.
func Newest(workspace string) (string, error) {
	runs, err := runsOf(workspace)
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", fmt.Errorf("there is no run in %s; start one with `autocode run`, or name one with --run-dir", workspace)
	}
	return runs[0].Dir, nil
}

// PruneOptions is engine.PruneOptions, which documents its fields.
type PruneOptions struct {
	Keep      int
	OlderThan time.Duration
	DryRun    bool
}

// Prune deletes finished runs and returns them. It never deletes one that runs, waits, is paused or is damaged.
func Prune(workspace string, options PruneOptions) (pruned []Entry, err error) {
	runs, err := List(workspace)
	if err != nil {
		return nil, err
	}
	finished := 0
	for _, run := range runs {
		if !run.Status.Finished() {
			continue
		}
		if finished++; finished <= options.Keep || time.Since(run.Created) < options.OlderThan {
			continue
		}
		if !options.DryRun {
			aside := filepath.Join(filepath.Dir(run.Dir), local.Pruned+run.Name)
			if err := errors.Join(os.RemoveAll(aside), os.Rename(run.Dir, aside), os.RemoveAll(aside)); err != nil {
				return pruned, fmt.Errorf("delete %s: %w", run.Name, err)
			}
		}
		pruned = append(pruned, run)
	}
	return pruned, nil
}
