package controller

import "github.com/autocode/autocode/events"

func (c *Controller) decided(decision *events.DecisionMade) trigger {
	c.state.Decisions++
	switch decision.Kind {
	case events.DecisionApprovePlan:
		c.beginMilestone()
		return approved
	case events.DecisionAnswer:
		for n, question := range c.questions {
			c.remark(decision.Kind, question.Text, decision.Answers[n].Text)
		}
		return answered
	case events.DecisionApproveReview:
		c.accepted++
		return c.settle()
	case events.DecisionFeedback:
		if c.state.Phase == paused {
			return c.advised(decision)
		}
		if criterion := decision.Request.Criterion; criterion != nil {
			c.remark(decision.Kind, criterion.Text, decision.Text)
			return c.turnDown()
		}
		c.remark(decision.Kind, "", decision.Text)
		c.planReviews = 0
		return sentBack
	case events.DecisionFollowUp:
		c.remark(decision.Kind, "", decision.Text)
		return c.followedUp()
	case events.DecisionInstruction:
		c.remark(decision.Kind, "", decision.Text)
		return ""
	case events.DecisionCheck:
		c.corrected(decision)
		if c.state.Workflow != events.WorkflowSession {
			return ""
		}
		c.state.Setback = nil
		return checksDue
	}
	return c.resumed(decision)
}

func (c *Controller) remark(kind events.DecisionKind, about, text string) {
	c.state.Remarks = append(c.state.Remarks, Remark{Kind: kind, About: about, Text: text})
}

func (c *Controller) followedUp() trigger {
	if c.state.Workflow == events.WorkflowSession {
		return followUp(turn) // Its checks stand until the tree changes.
	}
	c.renewAllowance()
	switch c.state.Workflow {
	case events.WorkflowDirect, events.WorkflowRecord:
		return followUp(build) // Its one milestone goes on, and so may the Builder's session.
	case events.WorkflowReview:
		return followUp(reviewChange)
	case events.WorkflowDiscuss:
		return followUp(answerQuestion)
	}
	c.planReviews, c.state.Milestone, c.state.Concerns = 0, 0, nil
	return followUp(draftPlan)
}
