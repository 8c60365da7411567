package run

import (
	"errors"
	"fmt"
	"os"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// prepareFolder gives the run's new folder its local facts, and shows that this process is at work in it.
func (r *Run) prepareFolder() error { return errors.Join(r.lock.Attend(r.Dir), r.Facts.Save(r.Dir)) }

// adopt takes in a replay or a fork that nothing shows to have been made here. Its commands get the sandbox, whatever its facts allowed them.
func (r *Run) adopt() error {
	policy, _ := isolation.Ask(nil, true, false) // Where there is no sandbox, the first command meets the error.
	policy.Foreign = true
	r.Facts = r.Facts.Adopted(policy)
	return errors.Join(r.Facts.Save(r.Dir), process.Reap(r.Tag()))
}

// LeaveSandbox lets the run's commands do without the sandbox from now on.
func (r *Run) LeaveSandbox() error {
	if err := r.Claim(); err != nil || !r.Facts.Sandbox.Sandbox {
		return err
	}
	r.Facts.Sandbox.Sandbox = false
	return r.SaveFacts()
}

// SaveFacts stores the run's local facts.
func (r *Run) SaveFacts() error {
	if err := r.keepIntact(); err != nil {
		return err
	}
	return r.Facts.Save(r.Dir)
}

// keepIntact writes the run again if an agent or a check deleted it, as `git clean -fdx` does.
func (r *Run) keepIntact() error {
	if r.journal.Intact() {
		return nil
	}
	if _, err := os.Stat(r.Workspace); err != nil {
		return fmt.Errorf("the workspace was deleted while the run was in it: %w", err)
	}
	if err := r.journal.Rebuild(); err != nil {
		return fmt.Errorf("%s was deleted and cannot be rebuilt: %w", r.Dir, err)
	}
	r.Host.Observer.Warn("%s was deleted, perhaps by `git clean`, and has been rebuilt; any other run in %s is gone", r.Dir, rundir.Home)
	if path := config.ProjectPath(r.Workspace); len(r.projectConfig) > 0 && !fsutil.Exists(path) {
		if err := os.WriteFile(path, r.projectConfig, 0o666); err != nil {
			return err
		}
	}
	r.keptOut = nil // The list went with the folder, so the next capture saves it again.
	return r.prepareFolder()
}

// StopFollowing makes a fork a live run from here on.
func (r *Run) StopFollowing() error {
	r.Facts.Fork, r.followed = nil, nil
	return errors.Join(r.SaveFacts(), r.closeFiles())
}

// SaveLocalSteps keeps what a dispatch's steps did that no tree shows.
func (r *Run) SaveLocalSteps(dispatch events.DispatchID, local []turnlog.Local) error {
	if err := r.keepIntact(); err != nil {
		return err
	}
	return turnlog.SaveLocal(r.Dir, dispatch, local)
}
