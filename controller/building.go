package controller

import (
	"slices"

	"github.com/autocode/autocode/events"
)

// beginMilestone starts the Builder afresh: a new session, its own effort, a full allowance.
func (c *Controller) beginMilestone() {
	delete(c.sessions, events.RoleBuilder)
	c.renewAllowance()
}

func (c *Controller) renewAllowance() {
	c.granted, c.raised = c.state.Created.Policy.MaxBuilds, 0
	c.state.FailedRounds, c.state.Checks, c.state.Unmet = 0, nil, nil
}

func (c *Controller) built() trigger {
	c.reviewed, c.accepted = false, 0
	if len(c.state.DueChecks()) > 0 {
		return checksDue
	}
	return c.settle()
}

func (c *Controller) checked(round *events.ChecksFinished) trigger {
	c.rounds++
	c.state.Checks, c.state.Source = round, round.SourceAfter
	switch {
	case round.Verdict == events.Pass:
		return c.settle()
	case c.state.OwnCommand() || c.state.Workflow == events.WorkflowSession:
		return c.pause(events.PauseChecks, checks)
	}
	return c.turnDown()
}

func (c *Controller) workJudged(review *events.WorkReviewReport) trigger {
	judged := map[string]events.Judgement{}
	for _, judgement := range review.Criteria {
		judged[judgement.ID] = judgement
	}
	c.state.Unmet = nil
	for _, criterion := range c.state.DueCriteria() {
		if judgement := judged[criterion.ID]; !judgement.Met {
			c.state.Unmet = append(c.state.Unmet, events.Judgement{ID: criterion.ID, Evidence: judgement.Evidence})
		}
	}
	c.state.Findings = stillOpen(c.state.Findings, review)
	if len(c.state.Unmet) > 0 || slices.ContainsFunc(c.state.Findings, func(f events.Finding) bool { return f.Blocking }) {
		return c.turnDown()
	}
	c.reviewed = true
	return c.settle()
}

// stillOpen returns the findings after a review. Only being named as resolved
// closes one: neither silence nor being listed again as minor does.
func stillOpen(before []events.Finding, review *events.WorkReviewReport) (open []events.Finding) {
	resolved, place := map[string]bool{}, map[string]int{}
	for _, id := range review.Resolved {
		resolved[id] = true
	}
	for _, finding := range before {
		if !resolved[finding.ID] {
			place[finding.ID] = len(open)
			open = append(open, finding)
		}
	}
	for _, finding := range review.Findings {
		if at, known := place[finding.ID]; known {
			finding.Blocking = finding.Blocking || open[at].Blocking
			open[at] = finding
		} else {
			open = append(open, finding)
		}
	}
	return open
}

// turnDown ends a round that failed.
func (c *Controller) turnDown() trigger {
	c.state.FailedRounds++
	if c.state.FailedRounds%2 == 0 {
		c.raised++
	}
	if c.state.FailedRounds >= c.granted {
		return c.pause(events.PauseBuilds, build)
	}
	return rework
}

// settle finds what a build that nothing has turned down still needs.
func (c *Controller) settle() trigger {
	s := &c.state
	waiting := len(c.awaitingPerson()) > 0
	stale := s.LastMilestone() && !s.passed() && len(s.DueChecks()) > 0
	switch {
	case s.Workflow.Planned() && !c.reviewed:
		return reviewDue
	case waiting && (!stale || s.Phase == awaitReview):
		return personDue
	case stale:
		return checksDue
	case s.LastMilestone():
		return completed
	}
	s.Milestone++
	c.beginMilestone()
	if s.Created.Policy.Progressive {
		return nextApproval
	}
	return nextMilestone
}

// awaitingPerson returns the milestone's human and visual criteria that are not yet approved.
func (c *Controller) awaitingPerson() []events.Criterion {
	plan := c.state.Plan
	if plan == nil {
		return nil
	}
	own := plan.CriteriaOf(plan.Milestones[c.state.Milestone])
	own = slices.DeleteFunc(own, func(criterion events.Criterion) bool { return !criterion.NeedsPerson() })
	return own[c.accepted:]
}
