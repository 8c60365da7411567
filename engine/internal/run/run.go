package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// Run is a saved run that can advance. Its state is only ever the fold of its journal. It is not safe for concurrent use.
type Run struct {
	Host caller.Host
	Dir  string
	// Workspace is empty if the run has been moved out of its WORKSPACE/.autocode/runs.
	Workspace string
	// Facts may be changed by the lock's holder, who then owes a [Run.SaveFacts].
	Facts rundir.Facts
	// Clock, if set, gives the time of an event that happened before it is journalled.
	Clock func() time.Time

	// store is set if the run shares one that its caller has open.
	store    *journal.Store
	lock     *dirlock.Lock
	journal  *journal.Journal
	control  *controller.Controller
	followed *history.Followed

	files *worktree.Worktree
	// keptOut is the list of ignored paths as it was last read or saved.
	keptOut []string
	secrets masking.Known
	runner  *isolation.Runner
	notes   checks.Notes
	// projectConfig is the project's config file when the lock was taken, to put back if an agent deletes it with the run.
	projectConfig []byte
}

// Open finds a saved run again. It locks nothing until [Run.Claim].
func Open(dir string, host caller.Host) (*Run, error) {
	dir, err := fsutil.Absolute(dir)
	if err != nil {
		return nil, err
	}
	if rundir.IsImport(dir) {
		return nil, fmt.Errorf("%s was imported, and can only be read; `autocode fork` goes on from one of its turns", filepath.Base(dir))
	} else if !journal.IsRun(dir) {
		return nil, fmt.Errorf("%s is not a saved run; `autocode runs` lists this workspace's", dir)
	}
	r := &Run{Host: host, Dir: dir, Workspace: rundir.WorkspaceAround(dir)}
	if err := r.load(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Draft is a run that has a folder and a lock, and no event yet.
type Draft struct {
	Host           caller.Host
	Dir, Workspace string
	Lock           *dirlock.Lock
	Facts          rundir.Facts
	// Store is set for a session, whose payloads are there.
	Store *journal.Store
	// Created is the first event.
	Created *events.RunCreated
	// Recording is copied into a run that follows one.
	Recording *journal.Recording
	// Scratch says that the run will never be opened again. It then only borrows the recording, and saves no event.
	Scratch bool
	// Complete, if set, fills in what the first event can say only once there is a pack to capture into.
	Complete func(*Run) error
}

// Create starts a saved run, which then owns the lock. After an error the caller still does, and should remove the folder.
func Create(draft Draft) (*Run, error) {
	r := &Run{
		Host: draft.Host, Dir: draft.Dir, Workspace: draft.Workspace, Facts: draft.Facts, lock: draft.Lock, store: draft.Store,
		control: controller.New(), projectConfig: fsutil.ReadSmall(config.ProjectPath(draft.Workspace)),
	}
	if err := r.create(draft); err != nil {
		return nil, errors.Join(err, r.unload())
	}
	return r, nil
}

func (r *Run) create(draft Draft) (err error) {
	if err := r.prepareFolder(); err != nil {
		return err
	}
	if r.store != nil {
		r.journal, err = r.store.Create(r.Dir)
	} else {
		r.journal, err = journal.Create(r.Dir, journal.OptionsFor(draft.Created.Version()))
	}
	if err != nil {
		return err
	}
	if draft.Recording != nil {
		take := r.journal.Import
		if draft.Scratch {
			take = r.journal.Borrow
		}
		if err := take(draft.Recording); err != nil {
			return err
		}
		if r.followed, err = history.FollowedBy(r.journal, draft.Created.Origin, r.Facts.Fork); err != nil {
			return err
		}
	}
	if draft.Complete != nil {
		if err := r.openFiles(draft.Created); err != nil {
			return err
		}
		if err := draft.Complete(r); err != nil {
			return err
		}
	}
	return r.Accept(draft.Created)
}

// OpenIn opens a session that has its first event, in the draft's store. It then owns the draft's lock, as after [Create].
func OpenIn(draft Draft) (*Run, error) {
	r := &Run{Host: draft.Host, Dir: draft.Dir, Workspace: draft.Workspace, lock: draft.Lock, store: draft.Store}
	if err := r.load(); err != nil {
		return nil, errors.Join(err, r.unload())
	}
	return r, nil
}

func (r *Run) load() (err error) {
	if err := r.unload(); err != nil {
		return err
	}
	if r.store != nil {
		r.journal, err = r.store.Open(r.Dir)
	} else {
		r.journal, err = history.OpenJournal(r.Dir)
	}
	if err != nil {
		return err
	}
	if r.control, err = history.Fold(r.journal.Events(), nil); err != nil {
		return err
	}
	if r.Facts, err = rundir.LoadFacts(r.Dir); err != nil {
		return err
	}
	r.followed, err = history.FollowedBy(r.journal, r.State().Created.Origin, r.Facts.Fork)
	return err
}

func (r *Run) unload() error {
	err := r.closeFiles()
	if r.journal != nil {
		err = errors.Join(err, r.journal.Close())
		r.journal = nil
	}
	return err
}

// Close releases the run's files and the lock. The run stays on disk.
func (r *Run) Close() error {
	err := errors.Join(r.runner.Close(), r.unload(), r.lock.Close())
	r.lock, r.runner = nil, nil
	return err
}

var errClosed = errors.New("the run is closed")

// Refresh catches up with what other processes have journalled. The lock's holder has nothing to catch up with.
func (r *Run) Refresh() error {
	if r.journal == nil {
		return errClosed
	}
	if r.lock == nil {
		if err := r.load(); err != nil {
			return errors.Join(err, r.Close())
		}
	}
	return nil
}

// Claim takes the lock, catches up with what others journalled since Open, and ends what a crash left running.
func (r *Run) Claim() (err error) {
	switch {
	case r.journal == nil:
		return errClosed
	case r.lock != nil:
		return nil
	case rundir.IsSession(r.Dir):
		return fmt.Errorf("%s is a session, which goes on in its own agent; `autocode resume` says how, `autocode check` runs checks in it, and `autocode fork` takes it elsewhere", filepath.Base(r.Dir))
	case r.Workspace == "":
		return fmt.Errorf("%s cannot advance outside a workspace; move it back into WORKSPACE/.autocode/runs", r.Dir)
	}
	if r.lock, err = dirlock.Acquire(r.Workspace); err != nil {
		return err
	}
	if err := errors.Join(r.load(), r.lock.Attend(r.Dir)); err != nil {
		return errors.Join(err, r.Close())
	}
	r.projectConfig = fsutil.ReadSmall(config.ProjectPath(r.Workspace))
	if !r.Facts.MadeHere() && r.State().Created.Origin.Kind != events.OriginLive {
		return r.adopt()
	} else if r.Facts.Secret == "" {
		r.Facts = rundir.NewFacts()
		return r.Facts.Save(r.Dir)
	}
	return process.Reap(r.Tag())
}

// State is the fold of the events so far.
func (r *Run) State() controller.State { return r.control.State() }

// Next is what the controller asks for.
func (r *Run) Next() controller.Request { return r.control.Next() }

// Events returns the events so far, which the caller must not change.
func (r *Run) Events() []events.Event { return r.journal.Events() }

// Standing is where the run stands.
func (r *Run) Standing() history.Standing {
	return history.StandingOf(r.Events(), r.control, r.followed)
}

// Followed is the recording that the run follows, or nil.
func (r *Run) Followed() *history.Followed { return r.followed }

// Pack holds the run's payloads.
func (r *Run) Pack() *journal.Pack { return r.journal.Pack() }

// Sync makes the payloads so far durable. It may be called beside the run's other methods.
func (r *Run) Sync() error { return r.journal.Sync() }

// Tag labels the processes that the run starts.
func (r *Run) Tag() process.Tag { return process.Tag(r.Facts.Tag(r.Workspace)) }
