package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Check returns the refusal that [Controller.Apply] would, and changes nothing.
// Call it before an effect that only an acceptable event may have.
func (c *Controller) Check(data events.Data) error {
	_, err := c.admit(data)
	return err
}

// End returns a refusal if a recording may not end here: the run has to be complete, waiting or paused.
func (c *Controller) End() error {
	request := c.Next()
	switch {
	case request.Kind == Finish:
		return c.place(unfinished(request.Dispatch), request)
	case request.Busy() || request.Kind == Create:
		return c.place(refusal.New(refusal.Stage, "The recording ends before the run does.").
			Between("the end of the recording", request.String()), request)
	}
	return nil
}

func (c *Controller) place(refused *refusal.Refusal, request Request) error {
	if request.Kind == Start || request.Kind == Finish {
		refused.Dispatch = string(request.Dispatch.ID())
	}
	return refused.At(c.state.Seq + 1)
}

// admit compares an event with the request. For a dispatch that ended ok it also returns the report.
func (c *Controller) admit(data events.Data) (events.Report, error) {
	var (
		request = c.Next()
		report  events.Report
		refused *refusal.Refusal
	)
	if !c.expected(request, data) {
		return nil, c.place(unexpected(request, data), request)
	}
	switch data := data.(type) {
	case *events.RunCreated:
		if _, known := data.Version().RuleSet(); !known {
			refused = refusal.New(refusal.Format, "The run follows rules %d, which this AutoCode does not know.", data.Rules)
		}
	case *events.DispatchStarted:
		refused = compareDispatch(data.Dispatch, request.Dispatch)
	case *events.DispatchFinished:
		report, refused = c.readReport(data)
	case *events.ChecksFinished:
		refused = c.compareChecks(data, request.Checks)
	case *events.DecisionMade:
		asked := request.Public
		if c.TakesUnasked(data.Kind) {
			asked = nil
		}
		refused = c.compareDecision(data, asked)
	}
	if refused != nil {
		return nil, c.place(refused, request)
	}
	return report, nil
}

// expected reports whether the event's type can come now.
func (c *Controller) expected(request Request, data events.Data) bool {
	switch data := data.(type) {
	case *events.RunCreated:
		return request.Kind == Create
	case *events.DispatchStarted:
		return request.Kind == Start
	case *events.DispatchFinished, *events.DispatchAbandoned:
		return request.Kind == Finish
	case *events.ChecksFinished:
		return request.Kind == RunChecks
	case *events.DecisionMade:
		return request.Kind == Decide && data.Kind != events.DecisionCheck && data.Kind != events.DecisionInstruction || c.TakesUnasked(data.Kind)
	case *events.SourceEdited, *events.RouteChanged:
		// A range ends on its tip's tree, which no turn need have left.
		endsRange := request.Kind == Done && data.Type() == events.TypeSourceEdited && c.state.Created.Range != nil
		return request.Kind == Start || request.Kind == RunChecks || request.Kind == Decide || endsRange
	case *events.ReplayRefused:
		return request.Kind != Create && request.Kind != Refused
	}
	return false
}

// TakesUnasked reports whether a person may now make a decision that answers no request.
// A finished task takes a follow-up, and any other a check between two steps.
// A session takes that or a check between any two turns, even if it is paused or a round was cut short.
// Any run takes an instruction when an agent is about to start.
func (c *Controller) TakesUnasked(kind events.DecisionKind) bool {
	s := c.state
	if s.Refusal != nil {
		return false
	}
	if kind == events.DecisionInstruction {
		return c.Next().Kind == Start && !s.OwnCommand()
	}
	if s.Workflow == events.WorkflowSession {
		return s.Phase != turn && (kind == events.DecisionFollowUp || kind == events.DecisionCheck)
	}
	if kind == events.DecisionCheck {
		return s.Rules.Corrections && s.Phase != done && c.running == nil
	}
	return s.Phase == done && kind == events.DecisionFollowUp
}

func unexpected(request Request, data events.Data) *refusal.Refusal {
	refused := refusal.New(refusal.Stage, "The recording does not hold what the run needs next.")
	switch request.Kind {
	case Create:
		refused = refusal.New(refusal.Format, "A run must begin with run.created.")
	case Finish:
		refused = unfinished(request.Dispatch)
		if next, ok := data.(*events.DispatchStarted); ok && next.Stage.Writable() && request.Dispatch.Stage.Writable() {
			refused = refusal.New(refusal.Unsupported, "The Builders %s and %s overlap, and a recording holds only serial Builders.",
				request.Dispatch.ID(), next.ID())
		}
	case Decide:
		refused = refusal.New(refusal.Decision, "A person's decision is due, and the recording holds none. A replay never invents one.")
	case Done, Refused:
		refused = refusal.New(refusal.Stage, "The recording has events left over after the run's end.")
	}
	return refused.Between(string(data.Type())+" "+data.String(), request.String())
}

func unfinished(dispatch events.Dispatch) *refusal.Refusal {
	return refusal.New(refusal.Incomplete, "The dispatch %s has no trustworthy end.", dispatch.ID())
}

func compareDispatch(recorded, current events.Dispatch) *refusal.Refusal {
	const fresh = "a new session"
	differs := func(reason refusal.Reason, recorded, current string) *refusal.Refusal {
		return refusal.New(reason, "The run stopped before this dispatch.").Between(recorded, current)
	}
	switch {
	case recorded.Stage != current.Stage:
		return differs(refusal.Stage, string(recorded.Stage), string(current.Stage))
	case recorded.Occurrence != current.Occurrence:
		return differs(refusal.Occurrence, strconv.Itoa(recorded.Occurrence), strconv.Itoa(current.Occurrence))
	case recorded.Route != current.Route:
		was, is := recorded.Route.String(), current.Route.String()
		if was == is { // The same words, in other fields.
			was, is = fmt.Sprintf("%#v", recorded.Route), fmt.Sprintf("%#v", current.Route)
		}
		return differs(refusal.Route, was, is)
	case recorded.Session != current.Session:
		return differs(refusal.Session, cmp.Or(string(recorded.Session), fresh), cmp.Or(string(current.Session), fresh))
	case recorded.Source != current.Source:
		return differs(refusal.Source, recorded.Source.String(), current.Source.String())
	}
	return nil
}

func (c *Controller) readReport(end *events.DispatchFinished) (events.Report, *refusal.Refusal) {
	switch {
	case end.Outcome != events.OutcomeOK:
		return nil, nil
	case c.state.OwnCommand() && end.HasReport():
		return nil, refusal.New(refusal.Format, "A recorded command has no report, and this one has.")
	case c.state.OwnCommand():
		return nil, nil
	case !end.HasReport():
		return nil, unfinished(*c.running)
	}
	report, err := events.DecodeReport(c.running.Stage, end.Report)
	if err != nil {
		return nil, refusal.New(refusal.Format, "The report cannot be read as one of %s: %v.", c.running.Stage, err)
	}
	if err := report.Validate(c.state.Workflow); err != nil {
		return nil, refusal.New(refusal.Evidence, "The dispatch is recorded as ok, but its report is invalid: %v.", err)
	}
	return report, nil
}

func (c *Controller) compareChecks(round *events.ChecksFinished, due []events.Check) *refusal.Refusal {
	if round.Source != c.state.Source {
		return refusal.New(refusal.Source, "The run stopped before these checks.").
			Between(round.Source.String(), c.state.Source.String())
	}
	ran := make([]events.Check, len(round.Results))
	for n, result := range round.Results {
		ran[n] = result.Check
	}
	switch verdict := events.VerdictOf(round.Results); {
	case !slices.Equal(ran, due):
		return refusal.New(refusal.Evidence, "The recorded results are not those of the checks that are due.").
			Between(listChecks(ran), listChecks(due))
	case round.Verdict != verdict:
		return refusal.New(refusal.Evidence, "The recorded verdict does not follow from the recorded results.").
			Between(string(round.Verdict), string(verdict))
	case round.Summary.IsZero():
		return refusal.New(refusal.Evidence, "The checks name no summary.")
	}
	return nil
}

func listChecks(checks []events.Check) string {
	lines := make([]string, len(checks))
	for n, check := range checks {
		lines[n] = check.String()
	}
	return cmp.Or(strings.Join(lines, "\n"), "no check")
}
