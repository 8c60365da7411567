package history

import (
	"cmp"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// Status is where a run stands.
type Status string

// The statuses.
const (
	Running          Status = "RUNNING"
	AwaitingApproval Status = "AWAITING_GOAL_APPROVAL"
	WaitingForUser   Status = "WAITING_FOR_USER"
	Paused           Status = "PAUSED"
	TaskComplete     Status = "TASK_COMPLETE"
	ReplayComplete   Status = "REPLAY_COMPLETE"
	ReplayRefused    Status = refusal.Code
)

// Finished reports whether nothing more is asked of a run with this status.
func (s Status) Finished() bool {
	return s == TaskComplete || s == ReplayComplete || s == ReplayRefused
}

// StatusOf is the status of a run whose controller makes this request.
func StatusOf(request controller.Request) Status {
	switch {
	case request.Kind == controller.Refused:
		return ReplayRefused
	case request.Kind == controller.Done:
		return TaskComplete
	case request.Kind != controller.Decide:
		return Running
	case request.Public.Kind == events.RequestApprovePlan:
		return AwaitingApproval
	case request.Public.Kind == events.RequestResume:
		return Paused
	}
	return WaitingForUser
}

// Followed is the recording that a replay or a fork follows.
type Followed struct {
	Events []events.Event
	// Fork says where the run leaves the recording, if it does.
	Fork *rundir.Fork
}

// FollowedBy returns what a saved run follows, or nil if it is live. Fork is the one in its local facts.
func FollowedBy(own *journal.Journal, origin events.Origin, fork *rundir.Fork) (*Followed, error) {
	// A fork that has lost its local facts still knows from its journal that it has not reached its point.
	if point := origin.Fork; fork == nil && point != nil && len(own.Events()) < point.Shared {
		fork = &rundir.Fork{Shared: point.Shared, Source: point.Source}
	}
	if origin.Kind == events.OriginLive || origin.Kind == events.OriginFork && fork == nil {
		return nil, nil
	}
	imported, err := own.Imported()
	if err != nil {
		return nil, err
	}
	defer imported.Close()
	if digest := imported.Digest().String(); digest != origin.Recording {
		return nil, refusal.New(refusal.Format, "The recording inside this run is not the one that it replays.").Between(origin.Recording, digest)
	}
	return &Followed{Events: imported.Events(), Fork: fork}, nil
}

// Unfinished reports whether recorded events are still to come, or a fork has yet to go live.
func (f *Followed) Unfinished(state controller.State) bool {
	return state.Refusal == nil && (f.Fork != nil || state.Seq < len(f.Events))
}

// Standing is where a run stands, as far as its events alone tell it.
type Standing struct {
	Status  Status
	State   controller.State
	Request controller.Request
	// Followed is nil unless the run follows a recording.
	Followed *Followed
	// Unexportable is the refusal that an export would meet before it read any payload.
	Unexportable *refusal.Refusal
	// Mismatch is set if the controller refused one of the events. The rest then describes those before it.
	Mismatch *refusal.Refusal
}

// StandingOf describes a run from its events and the controller that has consumed them.
func StandingOf(history []events.Event, control *controller.Controller, followed *Followed) Standing {
	s := Standing{State: control.State(), Request: control.Next(), Followed: followed}
	s.Status = StatusOf(s.Request)
	if followed != nil && followed.Unfinished(s.State) {
		s.Status = Running
	}
	if s.Status == TaskComplete && s.State.Created.Origin.Kind == events.OriginRecorded {
		s.Status = ReplayComplete
	}
	s.Unexportable = Unportable(history)
	if !s.TurnUnderWay() { // Whoever reads such a turn gives it an end.
		s.Unexportable = cmp.Or(s.Unexportable, unsettled(s.Status, s.Request))
	}
	return s
}

// TurnUnderWay reports whether the run is a session that waits for its agent's hooks.
func (s Standing) TurnUnderWay() bool {
	return s.Status == Running && s.State.Workflow == events.WorkflowSession && s.State.Created.Origin.Kind == events.OriginLive && s.Request.Kind != controller.RunChecks
}

// Standing folds the history's events.
func (h *History) Standing() (Standing, error) {
	control, err := Fold(h.events, nil)
	mismatch := refusal.As(NameDifferences(h.store, err))
	if err != nil && (mismatch == nil || control.State().Created == nil) {
		return Standing{}, err
	}
	standing, err := h.standing(control)
	standing.Mismatch = mismatch
	return standing, err
}

func (h *History) standing(control *controller.Controller) (_ Standing, err error) {
	var followed *Followed
	if h.run != nil {
		facts, _ := rundir.LoadFacts(h.Dir) // Reading a run does not depend on its local facts.
		followed, err = FollowedBy(h.run, h.Created().Origin, facts.Fork)
	}
	standing := StandingOf(h.events, control, followed)
	if h.open {
		standing.Status = Running
	}
	return standing, err
}

// Attended reports whether a process was at work on the run when it was opened.
func (h *History) Attended() bool { return h.attended }

// Exportable makes the refusals of an export that need no payload.
func (h *History) Exportable() error {
	if unfit := Unportable(h.events); unfit != nil {
		return unfit
	}
	standing, err := h.Standing()
	if unfit := cmp.Or(standing.Mismatch, standing.Unexportable); err == nil && unfit != nil {
		return unfit
	}
	return err
}

// View is the status as far as the events alone tell it: there is no token, and no completion is current.
// If the controller refuses an event, the view is of the events before it, and holds that refusal.
func (h *History) View() (View, error) {
	standing, err := h.Standing()
	if err != nil {
		return View{}, err
	}
	view := standing.View()
	if view.Status == Running {
		view.Needs.Unattended = !h.Attended() && !standing.TurnUnderWay()
	}
	return view, nil
}
