package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/events"
)

// ErrStaleToken is in the error of a decision whose token is not that of the run's current request.
var ErrStaleToken = errors.New("the token is not that of the current request")

// Token binds a decision to the current request.
func (r *Run) Token() string { return r.Facts.Token(r.State().Decisions, r.Next().Public) }

// Decision returns the event for what a person decided, or why the run does not take it now. It
// fills in the request, whose token must be given, and puts answers in the order of the questions.
func (r *Run) Decision(token string, decided events.DecisionMade) (_ *events.DecisionMade, err error) {
	switch decided.Kind {
	case events.DecisionApprovePlan, events.DecisionApproveReview:
		decided.Request, err = r.pending(token, events.RequestApprovePlan, events.RequestReview)
		if decided.Kind = events.DecisionApprovePlan; err == nil && decided.Request.Kind == events.RequestReview {
			decided.Kind = events.DecisionApproveReview
		}
	case events.DecisionFeedback:
		switch asked := r.Next().Public; {
		case r.control.TakesFeedback(): // A pause shows no token.
			decided.Request, err = r.pending(cmp.Or(token, r.Token()), events.RequestResume)
		case asked != nil && asked.Kind == events.RequestResume && !r.State().Rules.Corrections:
			err = EarlierRules("feedback at a pause")
		default:
			decided.Request, err = r.pending(token, events.RequestApprovePlan, events.RequestReview)
		}
	case events.DecisionAnswer:
		if decided.Request, err = r.pending(token, events.RequestAnswer); err == nil {
			decided.Answers, err = inOrder(decided.Answers, decided.Request.Questions)
		}
	case events.DecisionResume:
		decided.Request, err = r.pending(token, events.RequestResume)
	case events.DecisionFollowUp:
		if request := r.Next(); !r.control.TakesUnasked(decided.Kind) {
			err = fmt.Errorf("only a finished run takes a follow-up, and this one needs %s; see `autocode status`", request)
		}
	}
	return &decided, err
}

// EarlierRules is the error for something that the run's rules do not have.
func EarlierRules(what string) error {
	return fmt.Errorf("this run follows the rules of an earlier AutoCode, which do not take %s; go on without, or start a new run on these files", what)
}

// pending returns the current request, if it is of one of the kinds and the token is its own.
func (r *Run) pending(token string, kinds ...events.RequestKind) (*events.PublicRequest, error) {
	request := r.Next()
	if request.Public == nil || !slices.Contains(kinds, request.Public.Kind) {
		return nil, fmt.Errorf("the run does not ask for that; it needs %s. See `autocode status`", request)
	}
	if token != r.Token() {
		return nil, fmt.Errorf("%w; `autocode status` shows the request and its token", ErrStaleToken)
	}
	return request.Public, nil
}

// inOrder returns one answer for each question.
func inOrder(answers []events.Answer, questions []events.Question) ([]events.Answer, error) {
	var asked []string
	for _, question := range questions {
		asked = append(asked, question.ID)
	}
	ordered := make([]events.Answer, len(asked))
	for _, answer := range answers {
		at := slices.Index(asked, answer.ID)
		if at < 0 {
			return nil, spelling.Unknown("question", answer.ID, asked)
		} else if ordered[at].ID != "" {
			return nil, fmt.Errorf("the question %s is answered twice", answer.ID)
		}
		ordered[at] = answer
	}
	for at, question := range questions {
		if ordered[at].ID == "" {
			return nil, fmt.Errorf("all open questions are answered at once, and %s has no answer: %s", question.ID, question.Text)
		}
	}
	return ordered, nil
}
