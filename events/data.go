package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/refusal"
)

// The types of event.
const (
	TypeRunCreated        Type = "run.created"
	TypeDispatchStarted   Type = "dispatch.started"
	TypeDispatchFinished  Type = "dispatch.finished"
	TypeDispatchAbandoned Type = "dispatch.abandoned"
	TypeChecksFinished    Type = "checks.finished"
	TypeDecisionMade      Type = "decision.made"
	TypeSourceEdited      Type = "source.edited"
	TypeRouteChanged      Type = "route.changed"
	TypeReplayRefused     Type = "replay.refused"
)

// Validate reports whether t is a type of event.
func (t Type) Validate() error {
	return oneOf("type", t, TypeRunCreated, TypeDispatchStarted, TypeDispatchFinished, TypeDispatchAbandoned,
		TypeChecksFinished, TypeDecisionMade, TypeSourceEdited, TypeRouteChanged, TypeReplayRefused)
}

func newData(t Type) Data {
	switch t {
	case TypeRunCreated:
		return &RunCreated{}
	case TypeDispatchStarted:
		return &DispatchStarted{}
	case TypeDispatchFinished:
		return &DispatchFinished{}
	case TypeDispatchAbandoned:
		return &DispatchAbandoned{}
	case TypeChecksFinished:
		return &ChecksFinished{}
	case TypeDecisionMade:
		return &DecisionMade{}
	case TypeSourceEdited:
		return &SourceEdited{}
	case TypeRouteChanged:
		return &RouteChanged{}
	case TypeReplayRefused:
		return &ReplayRefused{}
	}
	return nil
}

// DispatchStarted says that an agent was handed a stage.
type DispatchStarted struct {
	Dispatch
	Prompt Ref `json:"prompt,omitzero"`
}

// Type returns "dispatch.started".
func (*DispatchStarted) Type() Type { return TypeDispatchStarted }

// Every field is compared with the controller's request, which refuses a bad value by name.
func (*DispatchStarted) validate(Version) error { return nil }

// Outcome is how a dispatch ended.
type Outcome string

// The outcomes.
const (
	// OutcomeOK is a trustworthy exit with a valid report.
	OutcomeOK Outcome = "ok"
	// OutcomeInvalid is a trustworthy exit with a report that breaks its stage's rules.
	OutcomeInvalid Outcome = "invalid"
	OutcomeFailed  Outcome = "failed"
	OutcomeTimeout Outcome = "timeout"
)

// DispatchFinished ends the dispatch that the event before it started.
type DispatchFinished struct {
	Outcome Outcome `json:"outcome"`
	// Report is null unless the outcome is ok. See [DecodeReport].
	Report json.RawMessage `json:"report"`
	Source Digest          `json:"source"`
	// Resumable says that the provider gave a session id. The id itself is never journalled.
	Resumable bool `json:"resumable,omitzero"`
	// Reason says why the outcome is not ok.
	Reason string `json:"reason,omitzero"`
	// Cause is set for a failure that has a pause of its own.
	Cause Pause `json:"cause,omitzero" since:"2"`
	Activity
}

// Type returns "dispatch.finished".
func (*DispatchFinished) Type() Type { return TypeDispatchFinished }

// HasReport reports whether Report is anything but null.
func (d *DispatchFinished) HasReport() bool { return len(d.Report) > 0 && string(d.Report) != "null" }

func (d *DispatchFinished) String() string {
	if d.Reason != "" {
		return string(d.Outcome) + ": " + firstLine(d.Reason)
	}
	return string(d.Outcome)
}

func (d *DispatchFinished) validate(Version) error {
	if d.Cause != "" {
		return errors.Join(oneOf("cause", d.Cause, PauseRateLimit, PauseLogin, PauseCost), oneOf("outcome with a cause", d.Outcome, OutcomeFailed, OutcomeTimeout))
	}
	return oneOf("outcome", d.Outcome, OutcomeOK, OutcomeInvalid, OutcomeFailed, OutcomeTimeout)
}

// DispatchAbandoned ends a dispatch that a crash cut short, with the tree as it was left.
type DispatchAbandoned struct {
	Source Digest `json:"source"`
	Activity
}

// Type returns "dispatch.abandoned".
func (*DispatchAbandoned) Type() Type { return TypeDispatchAbandoned }

func (d *DispatchAbandoned) String() string { return "tree " + d.Source.Short() }

func (*DispatchAbandoned) validate(Version) error { return nil }

// ChecksFinished is one round of checks.
type ChecksFinished struct {
	Verdict Verdict `json:"verdict"`
	// Summary names a [Summary].
	Summary Ref `json:"summary,omitzero"`
	// Source is the tree before the round, and SourceAfter the tree that it left.
	Source      Digest   `json:"source"`
	SourceAfter Digest   `json:"source_after"`
	Results     []Result `json:"results"`
	// Unproven says that the round is no proof of SourceAfter: the checks never passed on just that tree, or a replay took them as recorded.
	Unproven bool `json:"unproven,omitzero"`
	// Unsettled is the summary's.
	Unsettled []string `json:"unsettled,omitempty" since:"2"`
}

// Type returns "checks.finished".
func (*ChecksFinished) Type() Type { return TypeChecksFinished }

func (c *ChecksFinished) String() string {
	held := 0
	for _, result := range c.Results {
		if result.Holds() {
			held++
		}
	}
	text := fmt.Sprintf("%s %d of %d", c.Verdict, held, len(c.Results))
	if len(c.Unsettled) > 0 {
		text += ", with changes to " + firstLine(strings.Join(c.Unsettled, ", "))
	}
	return text
}

func (c *ChecksFinished) validate(Version) error { return oneOf("verdict", c.Verdict, Pass, Fail) }

// DecisionKind is what a person decided.
type DecisionKind string

// The kinds of decision.
const (
	DecisionApprovePlan   DecisionKind = "approve_plan"
	DecisionAnswer        DecisionKind = "answer"
	DecisionApproveReview DecisionKind = "approve_review"
	DecisionFeedback      DecisionKind = "feedback"
	DecisionFollowUp      DecisionKind = "follow_up"
	DecisionResume        DecisionKind = "resume"
	// DecisionCheck names the checks and the set-up from here on. In a session it also asks for a round of them.
	DecisionCheck DecisionKind = "check"
	// DecisionInstruction tells the agent something just before a dispatch, as a person does at a fork.
	DecisionInstruction DecisionKind = "instruction"
)

// DecisionMade is a person's decision.
type DecisionMade struct {
	Kind DecisionKind `json:"kind"`
	// Request is what was asked. It is nil for a follow-up, a check or an instruction, which nobody asks for.
	Request *PublicRequest `json:"request"`
	Answers []Answer       `json:"answers,omitempty"`
	// Text is the feedback, the follow-up or the instruction.
	Text string `json:"text,omitzero"`
	// Checks and Setup are the commands of a check, which take the place of the policy's.
	Checks []string `json:"checks,omitempty" since:"2"`
	Setup  string   `json:"setup,omitzero" since:"2"`
	// MaxCost is the new cap of a resume, in dollars for the whole run.
	MaxCost float64 `json:"max_cost,omitzero" since:"2"`
}

// Type returns "decision.made".
func (*DecisionMade) Type() Type { return TypeDecisionMade }

func (d *DecisionMade) String() string {
	parts := []string{string(d.Kind)}
	for _, answer := range d.Answers {
		parts = append(parts, answer.ID+"="+firstLine(answer.Text))
	}
	if d.Text != "" {
		parts = append(parts, firstLine(d.Text))
	}
	if len(d.Checks) > 0 {
		parts = append(parts, firstLine(strings.Join(d.Checks, "; ")))
	}
	if d.Setup != "" {
		parts = append(parts, "after "+firstLine(d.Setup))
	}
	if d.MaxCost != 0 {
		parts = append(parts, fmt.Sprintf("up to $%g", d.MaxCost))
	}
	return strings.Join(parts, " ")
}

func (d *DecisionMade) validate(version Version) error {
	if d.MaxCost != 0 && (d.Kind != DecisionResume || ValidateCost(d.MaxCost) != nil) {
		return errors.New("only a resume names a cost, and that is above zero")
	}
	if d.Kind == DecisionCheck && version.Features().Sessions {
		if slices.ContainsFunc(d.Checks, blank) {
			return errors.New("a check is empty, and would always pass")
		}
		return nil
	}
	if len(d.Checks) > 0 || d.Setup != "" {
		return errors.New("only a check names commands")
	}
	if d.Kind == DecisionInstruction && version.Features().Instructions {
		return nil
	}
	return oneOf("kind", d.Kind, DecisionApprovePlan, DecisionAnswer, DecisionApproveReview,
		DecisionFeedback, DecisionFollowUp, DecisionResume)
}

// SourceEdited says that the tree changed between steps.
type SourceEdited struct {
	Source Digest `json:"source"`
}

// Type returns "source.edited".
func (*SourceEdited) Type() Type { return TypeSourceEdited }

func (s *SourceEdited) String() string { return "tree " + s.Source.Short() }

func (*SourceEdited) validate(Version) error { return nil }

// RouteChanged gives a role a new setting between steps.
type RouteChanged struct {
	Role    Role    `json:"role"`
	Setting Setting `json:"setting"`
}

// Type returns "route.changed".
func (*RouteChanged) Type() Type { return TypeRouteChanged }

func (r *RouteChanged) String() string { return fmt.Sprintf("%s to %s", r.Role, r.Setting.Route) }

func (r *RouteChanged) validate(Version) error {
	return errors.Join(r.Role.Validate(), r.Setting.Validate())
}

// ReplayRefused is the last event of a replay that met a mismatch.
type ReplayRefused struct {
	refusal.Refusal
	// Summary names the [Summary] of the fresh checks that differed, if any did.
	Summary Ref `json:"summary,omitzero"`
}

// Type returns "replay.refused".
func (*ReplayRefused) Type() Type { return TypeReplayRefused }

func (r *ReplayRefused) String() string { return r.Headline() }

func (*ReplayRefused) validate(Version) error { return nil }

func oneOf[T ~string](what string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	var names []string
	for _, name := range allowed {
		if name != "" {
			names = append(names, string(name))
		}
	}
	return fmt.Errorf("%s %.80q is not one of %s", what, value, strings.Join(names, ", "))
}

// firstLine shortens prose to what fits in a line of a timeline.
func firstLine(text string) string {
	line, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	short := fmt.Sprintf("%.100s", line)
	if rest != "" || short != line {
		return short + "..."
	}
	return short
}
