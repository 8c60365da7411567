package controller

import (
	"cmp"
	"slices"

	"github.com/autocode/autocode/events"
)

func (c *Controller) pause(cause events.Pause, resumeAt Phase) trigger {
	c.pausedFor, c.resumeAt, c.repeated = cause, resumeAt, false
	return halted
}

// causeOf names the pause after a dispatch that gave no answer.
func (c *Controller) causeOf(end *events.DispatchFinished, otherwise events.Pause) events.Pause {
	if !c.state.Rules.NamedPauses {
		return otherwise
	}
	return cmp.Or(end.Cause, otherwise)
}

// overBudget reports whether a dispatch is due for which no money is left. Checks and people cost nothing, so they go on.
func (c *Controller) overBudget() bool {
	s := &c.state
	return s.Rules.CostCap && s.CostLimit > 0 && s.Usage.CostUSD >= s.CostLimit &&
		c.running == nil && slices.Contains(stages, s.Phase) && s.Phase != turn && !s.OwnCommand()
}

// grant gives the run more of what it paused for.
func (c *Controller) grant(decision *events.DecisionMade) {
	s := &c.state
	if c.pausedFor == events.PauseBuilds {
		c.granted += s.Created.Policy.MaxBuilds
	}
	if decision.MaxCost > 0 {
		s.CostLimit = decision.MaxCost
	} else if c.pausedFor == events.PauseCost && s.CostLimit > 0 {
		s.CostLimit = s.Usage.Add(events.Usage{CostUSD: cmp.Or(s.Created.Policy.MaxCost, s.CostLimit)}).CostUSD
	}
}

func (c *Controller) resumed(decision *events.DecisionMade) trigger {
	c.grant(decision)
	if c.resumeAt == checks || c.state.OwnCommand() {
		c.state.Setback = nil
		return c.built()
	}
	return resume(c.resumeAt)
}

// TakesFeedback reports whether a person may lift the pause with something to say. Only an agent can hear that.
func (c *Controller) TakesFeedback() bool {
	s := &c.state
	return s.Correctable() && s.Phase == paused && s.Refusal == nil && !s.OwnCommand()
}

// advised takes feedback at a pause. It sends back a plan that is in force or under review, and otherwise goes to the stage that paused.
func (c *Controller) advised(decision *events.DecisionMade) trigger {
	if c.state.Plan == nil || c.resumeAt == draftPlan {
		c.remark(events.DecisionResume, "", decision.Text)
		return c.resumed(decision)
	}
	c.grant(decision)
	c.remark(decision.Kind, "", decision.Text)
	c.planReviews, c.state.Setback = 0, nil
	return sentBack
}

// corrected takes new checks and set-up. What the old ones found no longer counts,
// and a build that they turned down is checked again before another is spent.
func (c *Controller) corrected(decision *events.DecisionMade) {
	s := &c.state
	if s.Phase == paused && c.resumeAt == build && s.Checks != nil && s.Checks.Verdict == events.Fail {
		c.resumeAt = checks
	}
	s.Created, s.Checks = s.Created.After(decision), nil
}
