package controller

import (
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// State is the fold of the events so far. Later events never alter a State that
// was handed out, and its holder must not alter what it points to.
type State struct {
	// Seq is the number of events applied.
	Seq   int   `json:"seq"`
	Phase Phase `json:"phase"`
	// Move is how the last event changed the phase, and zero if it is in no row of the table.
	Move Transition `json:"-"`
	// Created is the first event, with the checks and set-up that a later decision named.
	Created *events.RunCreated `json:"-"`
	// Rules are the switches of the run's rules number.
	Rules events.RuleSet `json:"-"`

	Workflow events.Workflow                `json:"workflow"`
	Small    bool                           `json:"small"`
	Roles    map[events.Role]events.Setting `json:"roles"`
	// Source is the tree that the workspace holds now.
	Source events.Digest `json:"source"`
	// Dispatches counts those that have ended, and Decisions those that people made.
	Dispatches int          `json:"dispatches"`
	Decisions  int          `json:"decisions"`
	Usage      events.Usage `json:"usage"`
	// CostLimit is the cost at which the run pauses, in dollars, or zero.
	CostLimit float64 `json:"cost_limit,omitzero"`

	Diagnosis string `json:"diagnosis,omitempty"`
	// Remarks is all that people have said since the brief, in order.
	Remarks  []Remark         `json:"remarks,omitempty"`
	Plan     *events.Plan     `json:"plan"`
	Concerns []events.Concern `json:"concerns,omitempty"`
	// Milestone is the index of the plan's milestone that is being built, or is next.
	Milestone int `json:"milestone"`
	// FailedRounds counts the builds of this milestone that checks or a review turned down.
	FailedRounds int `json:"failed_rounds"`
	// Checks is the latest round under this plan and milestone.
	Checks *events.ChecksFinished `json:"checks,omitempty"`
	// Unmet holds the criteria that the latest review did not find met.
	Unmet []events.Judgement `json:"unmet,omitempty"`
	// Findings are those still open.
	Findings []events.Finding `json:"findings,omitempty"`
	// Result is the latest summary of a build or change, or the answer to the question.
	Result string `json:"result,omitempty"`
	// Setback is the latest dispatch's end, unless that was ok.
	Setback *events.DispatchFinished `json:"-"`
	// Refusal ended the run.
	Refusal *refusal.Refusal `json:"refusal,omitempty"`
}

// Remark is something that a person said: an answer, feedback, a follow-up or an instruction.
type Remark struct {
	// Kind is resume for feedback at a pause that sent no plan back.
	Kind events.DecisionKind `json:"kind"`
	// About is the question answered or the criterion rejected. It is empty for feedback on a plan and for a follow-up.
	About string `json:"about,omitempty"`
	Text  string `json:"text"`
}

// DueCriteria returns the criteria of this milestone and those before it.
func (s State) DueCriteria() []events.Criterion {
	if s.Plan == nil {
		return nil
	}
	return s.Plan.CriteriaOf(s.Plan.Milestones[:s.Milestone+1]...)
}

// DueChecks returns what a round of checks would run now, in order and without repeats.
func (s State) DueChecks() []events.Check {
	var due []events.Check
	listed := map[string]bool{"": true}
	add := func(commands ...string) {
		for _, command := range commands {
			if !listed[command] {
				listed[command] = true
				due = append(due, events.Check{Kind: events.CheckCommand, Command: command})
			}
		}
	}
	policy := s.Created.Policy
	add(policy.Checks...)
	add(policy.ProtectChecks...)
	for _, criterion := range s.DueCriteria() {
		add(criterion.Check)
	}
	if s.Workflow == events.WorkflowBugfix && s.Plan != nil && s.LastMilestone() {
		for _, kind := range []events.CheckKind{events.CheckBefore, events.CheckAfter} {
			for _, name := range s.Plan.Regression.Cases {
				due = append(due, events.Check{Kind: kind, Command: s.Plan.Regression.Command, Case: name})
			}
		}
	}
	if len(policy.Protect) > 0 {
		due = append(due, events.Check{Kind: events.CheckProtected})
	}
	return due
}

// LastMilestone reports whether no milestone follows this one, as in a run without a plan.
func (s State) LastMilestone() bool { return s.Plan == nil || s.Milestone == len(s.Plan.Milestones)-1 }

// passed reports whether the latest checks passed and left the tree that is here now.
func (s State) passed() bool {
	return s.Checks != nil && s.Checks.Verdict == events.Pass && s.Checks.SourceAfter == s.Source
}

// Proved reports whether the task is complete and commands that really ran in
// this run passed on its final tree. Whether the disk still holds that tree is for the caller to see.
func (s State) Proved() bool {
	if s.Phase != done || s.Refusal != nil || s.Created.Origin.Kind == events.OriginRecorded || !s.passed() {
		return false
	}
	// The check of protected files comes last and runs no command, so it proves nothing alone.
	return !s.Checks.Unproven && s.Checks.Results[0].Kind != events.CheckProtected
}

// OwnCommand reports whether the Builder is the user's own command, which cannot be started again.
func (s State) OwnCommand() bool {
	return s.Workflow == events.WorkflowRecord && s.Roles[events.RoleBuilder].Provider == events.ProviderTerminal
}

// Correctable reports whether a person may correct the run at a pause. A session is corrected in its own agent.
func (s State) Correctable() bool { return s.Rules.Corrections && s.Workflow != events.WorkflowSession }
