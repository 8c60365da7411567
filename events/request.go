package events

import (
	"fmt"
	"strings"
)

// RequestKind is what a run needs from a person.
type RequestKind string

// The kinds of public request.
const (
	RequestApprovePlan RequestKind = "approve_plan"
	RequestAnswer      RequestKind = "answer"
	RequestReview      RequestKind = "review"
	RequestResume      RequestKind = "resume"
)

// Pause is why a run paused.
type Pause string

// The causes of a pause.
const (
	PauseFailed  Pause = "provider_failed"
	PauseTimeout Pause = "provider_timeout"
	PauseInvalid Pause = "invalid_report"
	// PauseBuilds follows the last build that a milestone was granted.
	PauseBuilds Pause = "builds_spent"
	// PauseChecks follows a FAIL in the record workflow, which has no agent to try again.
	PauseChecks Pause = "checks_failed"
	// PauseRateLimit and PauseLogin are failures of a provider whose cause is known.
	PauseRateLimit Pause = "rate_limit"
	PauseLogin     Pause = "not_logged_in"
	// PauseCost comes when the run has cost what it may.
	PauseCost Pause = "cost_spent"
)

// PublicRequest is all that a person is asked. A decision holds it in full, and a replay compares it in full.
type PublicRequest struct {
	Kind RequestKind `json:"kind"`
	// Plan, Concerns and Milestone belong to approve_plan. Milestone is the one that approval would start.
	Plan      *Plan     `json:"plan,omitzero"`
	Concerns  []Concern `json:"concerns,omitempty"`
	Milestone string    `json:"milestone,omitzero"`
	// Questions belong to answer.
	Questions []Question `json:"questions,omitempty"`
	// Criterion and Source belong to review, the one request that is bound to a tree.
	Criterion *Criterion `json:"criterion,omitzero"`
	Source    Digest     `json:"source,omitzero"`
	// Pause belongs to resume.
	Pause Pause `json:"pause,omitzero"`
}

// Answer replies to the [Question] with the same id.
type Answer struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func (r *PublicRequest) String() string {
	parts := []string{string(r.Kind)}
	if r.Plan != nil {
		parts = append(parts, fmt.Sprintf("%q from %s", firstLine(r.Plan.Summary), r.Milestone))
	}
	for _, question := range r.Questions {
		parts = append(parts, question.ID)
	}
	if r.Criterion != nil {
		parts = append(parts, r.Criterion.ID)
	}
	if r.Pause != "" {
		parts = append(parts, "after "+string(r.Pause))
	}
	return strings.Join(parts, " ")
}
