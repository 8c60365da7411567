package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// Decide journals a person's reply to the request that the token names. The run is claimed.
func (s *Supplier) Decide(ctx context.Context, token string, decided events.DecisionMade) error {
	decision, err := s.run.Decision(token, decided)
	if err != nil {
		return err
	}
	if decision.Request.Kind == events.RequestReview {
		if err := s.expectReviewedTree(ctx); err != nil {
			return err
		}
	}
	switch decision.Kind {
	case events.DecisionFeedback:
		decision.Text, err = s.cleanText(ctx, "feedback", decision.Text)
	case events.DecisionAnswer:
		for n, answer := range decision.Answers {
			if decision.Answers[n].Text, err = s.cleanText(ctx, "answer to "+answer.ID, answer.Text); err != nil {
				break
			}
		}
	default:
		err = s.checkApprover(ctx)
	}
	if err != nil {
		return err
	}
	return s.run.Accept(decision)
}

// expectReviewedTree journals an edit that was made since a review was asked for, which makes its token stale.
func (s *Supplier) expectReviewedTree(ctx context.Context) error {
	edit, err := s.edit(ctx)
	if edit == nil {
		return err
	}
	if err := s.run.Accept(edit); err != nil {
		return err
	}
	return fmt.Errorf("%w: files have changed since the review was asked for. Look again; `autocode status` shows the new token", run.ErrStaleToken)
}

// FollowUp gives a finished run more to do, and changes roles.
func (s *Supplier) FollowUp(ctx context.Context, text string, changes []config.RoleChange) error {
	decision, err := s.run.Decision("", events.DecisionMade{Kind: events.DecisionFollowUp})
	if err != nil {
		return err
	}
	roles, err := ChangedRoles(s.run.State(), changes, s.run.Host)
	if err != nil {
		return err
	}
	if decision.Text, err = s.cleanText(ctx, "follow-up", text); err != nil {
		return err
	}
	if err := s.run.Accept(decision); err != nil {
		return err
	}
	return s.Reroute(roles)
}

// Instruct tells the agent that is about to start something more.
func (s *Supplier) Instruct(ctx context.Context, text string) error {
	text, err := s.cleanText(ctx, "message", text)
	if err != nil {
		return err
	}
	return s.run.Accept(&events.DecisionMade{Kind: events.DecisionInstruction, Text: text})
}

// cleanText checks what a person typed, and masks its secrets.
func (s *Supplier) cleanText(ctx context.Context, what, text string) (string, error) {
	if err := CheckText(what, text); err != nil {
		return "", err
	}
	// The capture finds the .env files whose values must be masked.
	if _, err := s.run.Capture(ctx); err != nil {
		return "", err
	}
	return maskInput(what, text, s.run.Secrets(), s.run.Host.Observer), nil
}

// checkApprover applies require-approver, which guards against mistakes and is not authentication.
func (s *Supplier) checkApprover(ctx context.Context) error {
	project, err := config.LoadProject(s.run.Workspace)
	if err != nil || len(project.Approvers) == 0 {
		return err
	}
	email, err := git.UserEmail(ctx, s.run.Workspace)
	if err != nil {
		return err
	}
	if email == "" || !slices.ContainsFunc(project.Approvers, func(listed string) bool { return strings.EqualFold(listed, email) }) {
		return fmt.Errorf("%s lets only %s approve, and Git's user.email here is %s",
			project.Path, strings.Join(project.Approvers, ", "), cmp.Or(email, "not set"))
	}
	return nil
}
