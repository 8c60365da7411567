package engine

import (
	"context"
	"errors"

	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/supply/live"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tools/debug"
	"github.com/autocode/autocode/events"
)

// ErrBusy is in the error of a command that would advance a run while another one is advancing in that workspace.
var ErrBusy = dirlock.ErrBusy

// ErrStaleToken is in the error of a decision whose token is not that of the run's current request.
var ErrStaleToken = run.ErrStaleToken

var errReplayDecides = errors.New("no person decides in a replay; to go on live from a recording, use `autocode fork`")

// TaskRun is one run of a task, live or replayed. Its state is only ever the fold of its journal.
type TaskRun struct {
	run  *run.Run
	live *live.Supplier
	// given is the path that the user replayed, if this is the process in which they did.
	given string
}

func newTaskRun(opened *run.Run, given string, err error) (*TaskRun, error) {
	if err != nil {
		return nil, err
	}
	return &TaskRun{run: opened, live: live.New(opened), given: given}, nil
}

// Open finds a saved run again. It reads and locks nothing but the run; the first method that changes the run takes the lock.
func Open(dir string, host Host) (*TaskRun, error) {
	opened, err := run.Open(dir, host)
	return newTaskRun(opened, "", err)
}

// Close releases the run's files and the workspace's lock. The run stays on disk.
func (r *TaskRun) Close() error { return r.run.Close() }

// Dir is the run's absolute path.
func (r *TaskRun) Dir() string { return r.run.Dir }

// Workspace is the folder whose files the run works on.
func (r *TaskRun) Workspace() string { return r.run.Workspace }

// Advance supplies one event for each of the controller's requests, until the run
// completes, needs a person or pauses. A replay goes on to the end of its recording,
// or returns the refusal that ended it.
//
// If ctx ends, so do the agent and its descendants. The error is then ctx's, and the run can be resumed.
func (r *TaskRun) Advance(ctx context.Context) error {
	if err := r.run.Claim(); err != nil {
		return err
	}
	if followed := r.run.Followed(); followed != nil {
		if err := r.run.Advance(ctx, replay.New(r.run, r.given)); err != nil || followed.Fork == nil {
			return err
		}
		if err := debug.GoLive(ctx, r.run, r.live); err != nil {
			return err
		}
	}
	return r.run.Advance(ctx, r.live)
}

// LeaveSandbox lets the run's commands do without the sandbox from now on. A replay or a fork gets one unasked if its folder was copied.
func (r *TaskRun) LeaveSandbox() error { return r.run.LeaveSandbox() }

// Approve approves the plan or the human review that the token asks for. Like
// every decision it only journals; call [TaskRun.Advance] to go on.
func (r *TaskRun) Approve(ctx context.Context, token string) error {
	return r.decide(ctx, token, events.DecisionMade{Kind: events.DecisionApprovePlan})
}

// Answer answers all open questions, in any order.
func (r *TaskRun) Answer(ctx context.Context, token string, answers []events.Answer) error {
	return r.decide(ctx, token, events.DecisionMade{Kind: events.DecisionAnswer, Answers: answers})
}

// Feedback sends the plan back, or rejects a human review. At a pause the token is empty,
// and in a run with no plan the text then goes to the agent.
func (r *TaskRun) Feedback(ctx context.Context, token, text string) error {
	return r.decide(ctx, token, events.DecisionMade{Kind: events.DecisionFeedback, Text: text})
}

func (r *TaskRun) decide(ctx context.Context, token string, decided events.DecisionMade) error {
	if err := r.claimForPerson(); err != nil {
		return err
	}
	return r.live.Decide(ctx, token, decided)
}

// FollowUp gives a finished run more to do. A run of the record workflow needs a change that names a provider.
func (r *TaskRun) FollowUp(ctx context.Context, text string, changes ...RoleChange) error {
	if err := r.claimForPerson(); err != nil {
		return err
	}
	return r.live.FollowUp(ctx, text, changes)
}

// Resume lifts a pause, ends a dispatch that a crash cut short, and journals the correction. On a
// run that needs none of that it does nothing, and a replay is only ever continued by [TaskRun.Advance].
func (r *TaskRun) Resume(ctx context.Context, correction Correction) error {
	uncorrected := len(correction.Roles)+len(correction.Checks) == 0 && correction.Setup == nil && correction.MaxCost == 0
	if err := r.claimForPerson(); errors.Is(err, errReplayDecides) && uncorrected {
		return nil
	} else if err != nil {
		return err
	}
	return r.live.Resume(ctx, correction)
}

// claimForPerson claims a run in which a person may decide.
func (r *TaskRun) claimForPerson() error {
	if err := r.run.Claim(); err != nil {
		return err
	}
	if r.run.Followed() != nil {
		return errReplayDecides
	}
	return nil
}

// Status returns the view. It takes no lock, and examines the disk only for a task that is done.
func (r *TaskRun) Status(ctx context.Context) (View, error) {
	return r.run.View(ctx)
}

// Correction is what a person changes as a run goes on. A zero field changes nothing.
type Correction = live.Correction
