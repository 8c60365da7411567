package controller

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// replies lists the decisions that answer each kind of public request.
var replies = map[events.RequestKind][]events.DecisionKind{
	events.RequestApprovePlan: {events.DecisionApprovePlan, events.DecisionFeedback},
	events.RequestAnswer:      {events.DecisionAnswer},
	events.RequestReview:      {events.DecisionApproveReview, events.DecisionFeedback},
	events.RequestResume:      {events.DecisionResume},
}

// compareDecision holds a decision against the current request, which is nil for one that nobody asked for.
func (c *Controller) compareDecision(decision *events.DecisionMade, current *events.PublicRequest) *refusal.Refusal {
	session := c.state.Workflow == events.WorkflowSession
	if decision.Kind == events.DecisionCheck && len(decision.Checks) == 0 && (session || len(c.state.Created.Policy.Checks) > 0) {
		return refusal.New(refusal.Decision, "A decision may replace the checks, but this one leaves none.")
	}
	advice := decision.Kind == events.DecisionFeedback && c.TakesFeedback()
	if current != nil && !advice && !slices.Contains(replies[current.Kind], decision.Kind) {
		return refusal.New(refusal.Decision, "The decision does not answer what the run asks.").
			Between(string(decision.Kind), current.String())
	}
	if was, is := firstDifference(decision.Request, current); was != is {
		return refusal.New(refusal.Decision, "The person decided on another request than the one that the run makes now.").
			Between(was, is)
	}
	needsText := decision.Kind == events.DecisionFeedback || decision.Kind == events.DecisionFollowUp || decision.Kind == events.DecisionInstruction
	// An agent can go on after the end of its turn, with no new prompt.
	if hasText := strings.TrimSpace(decision.Text) != ""; hasText && !needsText || needsText && !hasText && !session {
		return refusal.New(refusal.Decision, "Feedback, follow-ups and instructions have a text, and no other decision has.")
	}
	var asked, given []string
	if current != nil {
		for _, question := range current.Questions {
			asked = append(asked, question.ID)
		}
	}
	for _, answer := range decision.Answers {
		if strings.TrimSpace(answer.Text) != "" {
			given = append(given, answer.ID)
		}
	}
	if !slices.Equal(given, asked) || len(given) != len(decision.Answers) {
		return refusal.New(refusal.Decision, "Each open question needs one answer, in the order asked.").
			Between(fmt.Sprintf("answers to %q", given), fmt.Sprintf("the questions %q", asked))
	}
	return nil
}

// firstDifference describes the first JSON token in which two requests differ, as
// each has it. A whole plan would bury the one word that matters.
func firstDifference(recorded, current *events.PublicRequest) (was, is string) {
	// A request holds only strings and digests, which always encode.
	a, _ := events.Marshal(recorded)
	b, _ := events.Marshal(current)
	if bytes.Equal(a, b) {
		return "", ""
	}
	left, right := jsontext.NewDecoder(bytes.NewBuffer(a)), jsontext.NewDecoder(bytes.NewBuffer(b))
	for was == is {
		was, is = nextToken(left), nextToken(right)
	}
	return was, is
}

func nextToken(decoder *jsontext.Decoder) string {
	token, err := decoder.ReadToken()
	switch {
	case err != nil:
		return "the end of the request"
	case token.Kind() == '"':
		return fmt.Sprintf("request%s: %q", decoder.StackPointer(), token)
	case token.Kind() == ']' || token.Kind() == '}':
		return fmt.Sprintf("request%s: nothing more", decoder.StackPointer())
	}
	return fmt.Sprintf("request%s: %s", decoder.StackPointer(), token)
}
