package controller

import (
	"fmt"

	"github.com/autocode/autocode/events"
)

// Kind says what a [Request] asks for.
type Kind string

// The kinds of request, each with the event that answers it.
const (
	// Create asks for run.created.
	Create Kind = "create"
	// Start asks for dispatch.started.
	Start Kind = "start"
	// Finish asks for dispatch.finished or dispatch.abandoned.
	Finish Kind = "finish"
	// RunChecks asks for checks.finished.
	RunChecks Kind = "run_checks"
	// Decide asks for a person's decision.made.
	Decide Kind = "decide"
	// Done asks for nothing. Only a follow-up may come.
	Done Kind = "done"
	// Refused asks for nothing, and nothing may come.
	Refused Kind = "refused"
)

// Request is the one transition that the controller wants next.
type Request struct {
	Kind Kind `json:"kind"`
	// Dispatch belongs to Start and Finish.
	Dispatch events.Dispatch `json:"dispatch,omitzero"`
	// Scope and Checks belong to RunChecks.
	Scope  events.Scope   `json:"scope,omitzero"`
	Checks []events.Check `json:"checks,omitempty"`
	// Public belongs to Decide.
	Public *events.PublicRequest `json:"public,omitempty"`
}

// Busy reports whether the run goes on without a person.
func (r Request) Busy() bool { return r.Kind == Start || r.Kind == Finish || r.Kind == RunChecks }

func (r Request) String() string {
	switch r.Kind {
	case Create:
		return "the run's creation"
	case Start:
		return r.Dispatch.String()
	case Finish:
		return "the end of " + string(r.Dispatch.ID())
	case RunChecks:
		return fmt.Sprintf("checks, round %d", r.Scope.Round)
	case Decide:
		return "a decision: " + r.Public.String()
	case Done:
		return "nothing: the task is complete"
	}
	return "nothing: the replay was refused"
}

// Next returns what must happen now. It changes nothing.
func (c *Controller) Next() Request {
	s := &c.state
	switch {
	case s.Refusal != nil:
		return Request{Kind: Refused}
	case c.running != nil:
		return Request{Kind: Finish, Dispatch: *c.running}
	}
	public := &events.PublicRequest{}
	switch s.Phase {
	case uncreated:
		return Request{Kind: Create}
	case done:
		return Request{Kind: Done}
	case checks:
		return Request{Kind: RunChecks, Scope: c.scope(), Checks: s.DueChecks()}
	case awaitAnswers:
		public.Kind, public.Questions = events.RequestAnswer, c.questions
	case awaitApproval:
		public.Kind, public.Plan, public.Concerns = events.RequestApprovePlan, s.Plan, s.Concerns
		public.Milestone = s.Plan.Milestones[s.Milestone].ID
	case awaitReview:
		public.Kind, public.Criterion, public.Source = events.RequestReview, &c.awaitingPerson()[0], s.Source
	case paused:
		public.Kind, public.Pause = events.RequestResume, c.pausedFor
	default:
		return Request{Kind: Start, Dispatch: c.dispatch(events.Stage(s.Phase))}
	}
	return Request{Kind: Decide, Public: public}
}

func (c *Controller) scope() events.Scope {
	scope := events.Scope{Round: c.rounds + 1}
	if plan := c.state.Plan; plan != nil {
		scope.Plan, scope.Milestone = plan.Digest(), plan.Milestones[c.state.Milestone].ID
	}
	return scope
}

func (c *Controller) dispatch(stage events.Stage) events.Dispatch {
	role := stage.Role()
	next := events.Dispatch{Stage: stage, Occurrence: c.occurrences[stage] + 1, Route: c.route(role), Source: c.state.Source}
	if last, ok := c.sessions[role]; ok && last.Route == next.Route {
		next.Session = last.ID()
	}
	return next
}

// route derives an effort from the role's setting, which it leaves alone, so that no replay lowers or raises it twice.
func (c *Controller) route(role events.Role) events.Route {
	setting := c.state.Roles[role]
	route := setting.Route
	switch {
	case role == events.RoleBuilder:
		route.Effort = route.Effort.Climb(c.raised)
	case role == events.RolePlanReviewer && c.state.Small && setting.LightEffort != "":
		route.Effort = setting.LightEffort
	case role == events.RolePlanReviewer && c.state.Small:
		route.Effort = route.Effort.Climb(-1)
	}
	return route
}
