package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/config"
	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/engine/internal/process"
	"github.com/autocode/autocode/engine/internal/replica"
	"github.com/autocode/autocode/engine/internal/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// ErrBusy is in the error of a command that would advance a run while another one is advancing in that workspace.
var ErrBusy = local.ErrBusy

// TaskRun is one run of a task, live or replayed. Its state is only ever the fold of its journal.
type TaskRun struct {
	host Host
	dir  string
	// workspace is empty if the run has been moved out of its WORKSPACE/.autocode/runs.
	workspace string
	lock      *local.Lock

	journal *journal.Journal
	control *controller.Controller
	facts   local.Facts
	tree    *worktree.Workspace
	secrets secrets
	// settings is the project's config file when the lock was taken, to put back if an agent deletes it with the run.
	settings []byte

	// replay is set while the run follows a recording.
	replay *follower
	// command is the user's own, in the process that started a record workflow.
	command Command
}

// Open finds a saved run again. It reads and locks nothing but the run; the first method that changes the run takes the lock.
func Open(dir string, host Host) (*TaskRun, error) {
	dir, err := absolute(dir)
	if err != nil {
		return nil, err
	}
	if !journal.IsRun(dir) {
		return nil, fmt.Errorf("%s is not a saved run; `autocode runs` lists this workspace's", dir)
	}
	r := &TaskRun{host: host, dir: dir, workspace: workspaceOf(dir)}
	if err := r.load(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *TaskRun) load() (err error) {
	if err := r.unload(); err != nil {
		return err
	}
	if r.journal, err = openJournal(r.dir); err != nil {
		return err
	}
	if r.control, err = fold(r.journal.Events(), nil); err != nil {
		return err
	}
	if r.facts, err = local.Load(r.dir); err != nil {
		return err
	}
	r.replay, err = follow(r.journal, r.control.State().Created.Origin, r.facts.Fork)
	return err
}

func (r *TaskRun) unload() error {
	err := r.closeTree()
	if r.journal != nil {
		err = errors.Join(err, r.journal.Close())
		r.journal = nil
	}
	return err
}

// Close releases the run's files and the workspace's lock. The run stays on disk.
func (r *TaskRun) Close() error {
	err := errors.Join(r.unload(), r.lock.Release())
	r.lock = nil
	return err
}

// Dir is the run's absolute path.
func (r *TaskRun) Dir() string { return r.dir }

// Workspace is the folder whose files the run works on.
func (r *TaskRun) Workspace() string { return r.workspace }

var errClosed = errors.New("the run is closed")

// claim takes the lock, catches up with what others journalled since Open, and ends what a crash left running.
func (r *TaskRun) claim() (err error) {
	switch {
	case r.journal == nil:
		return errClosed
	case r.lock != nil:
		return nil
	case r.workspace == "":
		return fmt.Errorf("%s cannot advance outside a workspace; move it back into WORKSPACE/.autocode/runs", r.dir)
	}
	if r.lock, err = local.Acquire(r.workspace); err != nil {
		return err
	}
	if err := cmp.Or(r.load(), r.lock.Attend(r.dir)); err != nil {
		return errors.Join(err, r.Close())
	}
	r.settings = readSmall(config.ProjectPath(r.workspace))
	if r.facts.Secret == "" {
		r.facts = local.New()
		return r.facts.Save(r.dir)
	}
	return process.Reap(r.facts.Tag(r.workspace))
}

// append journals an event that the controller admits, and then applies it.
func (r *TaskRun) append(data events.Data) error {
	if err := r.control.Check(data); err != nil {
		return err
	}
	if err := r.keepIntact(); err != nil {
		return err
	}
	event, err := r.journal.Append(time.Now(), data)
	if err != nil {
		return fmt.Errorf("journal %s: %w", data.Type(), err)
	}
	if err := r.control.Apply(event.Data); err != nil {
		return err
	}
	if observe := r.host.Observer.Event; observe != nil {
		observe(event, r.control.State())
	}
	return nil
}

// keepIntact writes the run again if an agent or a check deleted it, as `git clean -fdx` does.
func (r *TaskRun) keepIntact() error {
	if r.journal.Intact() {
		return nil
	}
	if _, err := os.Stat(r.workspace); err != nil {
		return fmt.Errorf("the workspace was deleted while the run was in it: %w", err)
	}
	if err := r.journal.Rebuild(); err != nil {
		return fmt.Errorf("%s was deleted and cannot be rebuilt: %w", r.dir, err)
	}
	r.host.Observer.warn("%s was deleted, perhaps by `git clean`, and has been rebuilt; any other run in %s is gone", r.dir, local.Home)
	if path := config.ProjectPath(r.workspace); len(r.settings) > 0 && !exists(path) {
		if err := os.WriteFile(path, r.settings, 0o666); err != nil {
			return err
		}
	}
	return r.furnish()
}

// furnish gives the run's new folder its local facts, and shows that this process is at work in it.
func (r *TaskRun) furnish() error { return cmp.Or(r.lock.Attend(r.dir), r.facts.Save(r.dir)) }

func (r *TaskRun) saveFacts() error {
	if err := r.keepIntact(); err != nil {
		return err
	}
	return r.facts.Save(r.dir)
}

// openTree gives the run its view of the files on disk, once.
func (r *TaskRun) openTree(run *events.RunCreated) (err error) {
	if r.tree != nil {
		return nil
	}
	selection := replica.Selection(run, r.facts.CopyIn)
	selection.IgnoreGit = r.replay != nil
	if r.tree, err = worktree.Open(r.workspace, r.journal.Pack(), selection); err != nil {
		return err
	}
	work := "capturing"
	if selection.IgnoreGit {
		work = "restoring"
	}
	r.tree.OnProgress(r.host.Observer.progress(work))
	return nil
}

func (r *TaskRun) closeTree() (err error) {
	if r.tree != nil {
		err, r.tree = r.tree.Close(), nil
	}
	return err
}

// capture examines the disk and stores the tree that is there.
func (r *TaskRun) capture(ctx context.Context) (events.Digest, error) {
	state := r.control.State()
	if err := r.openTree(state.Created); err != nil {
		return events.Digest{}, err
	}
	return r.tree.Capture(ctx, state.Source)
}

// openJournal opens a saved run's journal, which must have its first event.
func openJournal(dir string) (*journal.Journal, error) {
	opened, err := journal.Open(dir)
	if err != nil {
		return nil, err
	}
	if len(opened.Events()) == 0 {
		unborn := refusal.New(refusal.Incomplete, "The run in %s has no event yet: it is starting, or it stopped while it did.", dir).
			WithHint("If nothing is working on it, start the run again, or replay into a new workspace.")
		return nil, errors.Join(unborn, opened.Close())
	}
	return opened, nil
}

// A visitor sees an event that the controller admits, with the state and request before it.
type visitor func(events.Event, controller.State, controller.Request) error

// fold feeds a new controller until an event is refused, and returns it as far as it got.
func fold(history []events.Event, visit visitor) (*controller.Controller, error) {
	control := controller.New()
	for _, event := range history {
		state, request := control.State(), controller.Request{}
		if visit != nil {
			request = control.Next()
		}
		if err := control.Apply(event.Data); err != nil {
			return control, err
		}
		if visit != nil {
			if err := visit(event, state, request); err != nil {
				return control, err
			}
		}
	}
	return control, nil
}
