package controller

import (
	"cmp"
	"maps"
	"strings"

	"github.com/autocode/autocode/events"
)

// smallBrief is the most words that the brief of a small, pinned task has.
const smallBrief = 120

// Controller folds a run's events and decides what comes next. It is not safe for concurrent use.
type Controller struct {
	machine machine
	state   State

	occurrences map[events.Stage]int
	running     *events.Dispatch
	// sessions holds each role's last dispatch, if the role may continue it.
	sessions map[events.Role]events.Dispatch
	// repeated says that this stage has had its one repeat after an invalid report.
	repeated  bool
	pausedFor events.Pause
	resumeAt  Phase

	questions   []events.Question
	planReviews int

	rounds int
	// granted is how many rounds of this milestone may fail before the run pauses.
	granted int
	// raised counts the levels by which failures have raised the Builder's effort in this milestone.
	raised int
	// reviewed says that the reviewer has accepted the latest build.
	reviewed bool
	// accepted counts the milestone's human criteria that a person has approved.
	accepted int
}

// New returns a controller that has seen no event.
func New() *Controller {
	return &Controller{
		machine:     newMachine(Transitions()),
		state:       State{Phase: uncreated},
		occurrences: map[events.Stage]int{},
		sessions:    map[events.Role]events.Dispatch{},
	}
}

// State returns the fold of the events so far.
func (c *Controller) State() State { return c.state }

// Apply consumes the next event. If it does not answer [Controller.Next], the
// error is a refusal and the controller is unchanged.
func (c *Controller) Apply(data events.Data) error {
	report, err := c.admit(data)
	if err != nil {
		return err
	}
	c.state.Seq++
	c.state.Move = Transition{}
	if on := c.consume(data, report); on != "" {
		if c.state.Move, err = c.machine.fire(on); err != nil {
			return err
		}
		c.state.Phase = c.state.Move.To
	}
	if c.overBudget() {
		halt, err := c.machine.fire(c.pause(events.PauseCost, c.state.Phase))
		if err != nil {
			return err
		}
		c.state.Move, c.state.Phase = cmp.Or(c.state.Move, halt), paused
	}
	// No round follows a session's turn by itself, so results for another tree would seem to be the latest.
	if s := &c.state; s.Workflow == events.WorkflowSession && s.Checks != nil && s.Checks.SourceAfter != s.Source {
		s.Checks = nil
	}
	return nil
}

// consume takes in an admitted event, and returns its trigger if it has one.
func (c *Controller) consume(data events.Data, report events.Report) trigger {
	switch data := data.(type) {
	case *events.RunCreated:
		return c.created(data)
	case *events.DispatchStarted:
		dispatch := data.Dispatch
		c.running = &dispatch
		c.occurrences[data.Stage]++
	case *events.DispatchFinished:
		return c.finished(data, report)
	case *events.DispatchAbandoned:
		c.ended(data.Source, data.Usage, false)
		if c.state.OwnCommand() {
			return c.built()
		}
	case *events.ChecksFinished:
		return c.checked(data)
	case *events.DecisionMade:
		return c.decided(data)
	case *events.SourceEdited:
		c.state.Source = data.Source
		c.accepted = 0 // A person approved another tree.
	case *events.RouteChanged:
		c.reroute(data)
	case *events.ReplayRefused:
		c.state.Refusal = &data.Refusal
	}
	return ""
}

func (c *Controller) created(run *events.RunCreated) trigger {
	c.state.Created, c.state.Roles, c.state.Source = run, run.Roles, run.Source
	c.state.Rules, _ = run.Version().RuleSet()
	c.state.CostLimit = run.Policy.MaxCost
	c.beginMilestone()
	if run.Workflow == "" {
		return unpinned
	}
	c.state.Workflow, c.state.Small = run.Workflow, len(strings.Fields(run.Brief)) <= smallBrief
	return job(run.Workflow)
}

func (c *Controller) reroute(change *events.RouteChanged) {
	if change.Role == events.RoleBuilder && change.Setting.Effort != c.state.Roles[change.Role].Effort {
		c.raised = 0 // An effort that a person names is the one to use.
	}
	c.state.Roles = maps.Clone(c.state.Roles)
	c.state.Roles[change.Role] = change.Setting
}

func (c *Controller) ended(source events.Digest, usage events.Usage, resumable bool) {
	role := c.running.Stage.Role()
	delete(c.sessions, role)
	if resumable && (role == events.RolePlanner || role == events.RoleBuilder) {
		c.sessions[role] = *c.running
	}
	c.running = nil
	c.state.Source = source
	c.state.Dispatches++
	c.state.Usage = c.state.Usage.Add(usage)
}

func (c *Controller) finished(end *events.DispatchFinished, report events.Report) trigger {
	answered := end.Outcome == events.OutcomeOK || end.Outcome == events.OutcomeInvalid
	c.ended(end.Source, end.Usage, end.Resumable && answered)
	c.state.Setback = end
	switch {
	case end.Outcome == events.OutcomeOK:
		c.state.Setback, c.repeated = nil, false
		return c.reported(report)
	case end.Outcome == events.OutcomeTimeout:
		return c.pause(c.causeOf(end, events.PauseTimeout), c.state.Phase)
	case end.Outcome == events.OutcomeFailed || c.state.OwnCommand():
		return c.pause(c.causeOf(end, events.PauseFailed), c.state.Phase)
	case c.repeated:
		return c.pause(events.PauseInvalid, c.state.Phase)
	}
	c.repeated = true
	return ""
}

func (c *Controller) reported(report events.Report) trigger {
	switch report := report.(type) {
	case *events.RecognitionReport:
		c.state.Workflow, c.state.Small = report.Workflow, report.Small
		return job(report.Workflow)
	case *events.DiagnosisReport:
		c.state.Diagnosis = report.Diagnosis
		return diagnosed
	case *events.PlanReport:
		return c.drafted(report)
	case *events.PlanReviewReport:
		return c.planJudged(report)
	case *events.WorkReviewReport:
		return c.workJudged(report)
	case *events.ChangeReviewReport:
		c.state.Result, c.state.Findings = report.Summary, report.Findings
		return completed
	case *events.AnswerReport:
		c.state.Result = report.Answer
		return completed
	case *events.BuildReport:
		c.state.Result = report.Summary
	}
	return c.built() // The user's own command has no report.
}
