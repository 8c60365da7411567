package events

import (
	"errors"
	"fmt"
	"strings"
)

// Report is what an agent answers for a stage. The implementations are the
// pointers to this package's types whose names end in Report.
type Report interface {
	// Validate reports what, beyond its shape, makes the report unusable in a workflow.
	Validate(Workflow) error
}

// DecodeReport strictly decodes a stage's report. The caller owes a call to Validate.
func DecodeReport(stage Stage, data []byte) (Report, error) {
	var report Report
	switch stage {
	case StageRecognize:
		report = &RecognitionReport{}
	case StageInvestigateBug:
		report = &DiagnosisReport{}
	case StageDraftPlan, StageRevisePlan:
		report = &PlanReport{}
	case StageReviewPlan:
		report = &PlanReviewReport{}
	case StageBuild:
		report = &BuildReport{}
	case StageReviewWork:
		report = &WorkReviewReport{}
	case StageReviewChange:
		report = &ChangeReviewReport{}
	case StageAnswerQuestion, StageTurn:
		report = &AnswerReport{}
	default:
		return nil, stage.Validate()
	}
	if err := Unmarshal(data, report); err != nil {
		return nil, err
	}
	return report, nil
}

// RecognitionReport is the report of recognize_workflow.
type RecognitionReport struct {
	Workflow Workflow `json:"workflow"`
	Small    bool     `json:"small"`
	Reason   string   `json:"reason"`
}

// Validate requires a workflow that an agent can serve.
func (r *RecognitionReport) Validate(Workflow) error {
	return oneOf("workflow", r.Workflow, WorkflowBuild, WorkflowBugfix, WorkflowDirect, WorkflowReview, WorkflowDiscuss)
}

// DiagnosisReport is the report of investigate_bug.
type DiagnosisReport struct {
	Diagnosis string `json:"diagnosis"`
}

// Validate accepts any diagnosis.
func (*DiagnosisReport) Validate(Workflow) error { return nil }

// PlanReport is the report of draft_plan and revise_plan.
type PlanReport struct {
	Questions []Question `json:"questions"`
	Plan      *Plan      `json:"plan"`
}

// Question is what a planner asks a person.
type Question struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Validate requires either questions or a sound plan.
func (r *PlanReport) Validate(workflow Workflow) error {
	if (r.Plan == nil) == (len(r.Questions) == 0) {
		return errors.New("give either questions with a null plan, or a plan with no questions")
	}
	if r.Plan != nil {
		return r.Plan.validate(workflow)
	}
	for _, question := range r.Questions {
		if strings.ContainsAny(question.ID, "=\x00") || strings.HasPrefix(question.ID, "-") {
			return fmt.Errorf("the question id %q cannot be answered as ID=TEXT", question.ID)
		}
	}
	_, err := distinctIDs("question", r.Questions, func(q Question) string { return q.ID })
	return err
}

// PlanReviewReport is the report of review_plan.
type PlanReviewReport struct {
	Concerns []Concern `json:"concerns"`
}

// Concern is an objection to a plan.
type Concern struct {
	Text     string `json:"text"`
	Blocking bool   `json:"blocking"`
}

// Validate accepts any concerns.
func (*PlanReviewReport) Validate(Workflow) error { return nil }

// BuildReport is the report of build.
type BuildReport struct {
	Summary string `json:"summary"`
}

// Validate accepts any summary.
func (*BuildReport) Validate(Workflow) error { return nil }

// WorkReviewReport is the report of review_work.
type WorkReviewReport struct {
	Criteria []Judgement `json:"criteria"`
	Findings []Finding   `json:"findings"`
	// Resolved holds the ids of earlier findings.
	Resolved []string `json:"resolved"`
	// Commands are those that the review relies on. Each needs a [ToolReceipt].
	Commands []string `json:"commands"`
}

// Judgement is a reviewer's view of one criterion.
type Judgement struct {
	ID       string `json:"id"`
	Met      bool   `json:"met"`
	Evidence string `json:"evidence"`
}

// Finding is a fault that a reviewer saw.
type Finding struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	Blocking bool   `json:"blocking"`
}

// Validate requires that no criterion is judged twice and that findings have distinct ids.
func (r *WorkReviewReport) Validate(Workflow) error {
	if _, err := distinctIDs("criterion", r.Criteria, func(j Judgement) string { return j.ID }); err != nil {
		return err
	}
	return validateFindings(r.Findings)
}

// ChangeReviewReport is the report of review_change.
type ChangeReviewReport struct {
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// Validate requires that findings have distinct ids.
func (r *ChangeReviewReport) Validate(Workflow) error { return validateFindings(r.Findings) }

func validateFindings(findings []Finding) error {
	_, err := distinctIDs("finding", findings, func(f Finding) string { return f.ID })
	return err
}

// AnswerReport is the report of answer_question and turn.
type AnswerReport struct {
	Answer string `json:"answer"`
}

// Validate accepts any answer.
func (*AnswerReport) Validate(Workflow) error { return nil }
