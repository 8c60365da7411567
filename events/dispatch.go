package events

import (
	"fmt"
	"strconv"
	"strings"
)

// Stage is one kind of work that an agent is handed.
type Stage string

// The stages.
const (
	StageRecognize      Stage = "recognize_workflow"
	StageInvestigateBug Stage = "investigate_bug"
	StageDraftPlan      Stage = "draft_plan"
	StageReviewPlan     Stage = "review_plan"
	StageRevisePlan     Stage = "revise_plan"
	StageBuild          Stage = "build"
	StageReviewWork     Stage = "review_work"
	StageReviewChange   Stage = "review_change"
	StageAnswerQuestion Stage = "answer_question"
	// StageTurn is the one stage of a session: all that the agent does for one prompt.
	StageTurn Stage = "turn"
)

// Stages lists every stage.
func Stages() []Stage {
	return []Stage{
		StageRecognize, StageInvestigateBug, StageDraftPlan, StageReviewPlan, StageRevisePlan,
		StageBuild, StageReviewWork, StageReviewChange, StageAnswerQuestion, StageTurn,
	}
}

// Validate reports whether s is a stage.
func (s Stage) Validate() error { return oneOf("stage", s, Stages()...) }

// Role is who serves the stage. It is empty if s is no stage.
func (s Stage) Role() Role {
	switch s {
	case StageRecognize:
		return RoleRecognizer
	case StageInvestigateBug, StageDraftPlan, StageRevisePlan, StageAnswerQuestion:
		return RolePlanner
	case StageReviewPlan:
		return RolePlanReviewer
	case StageBuild, StageTurn:
		return RoleBuilder
	case StageReviewWork, StageReviewChange:
		return RoleReviewer
	}
	return ""
}

// Writable reports whether the stage's agent may change files.
func (s Stage) Writable() bool { return s == StageBuild || s == StageTurn }

// DispatchID names a dispatch within its run, as in "build#2".
type DispatchID string

// Stage is the part before the #.
func (id DispatchID) Stage() Stage {
	stage, _, _ := strings.Cut(string(id), "#")
	return Stage(stage)
}

// Dispatch is one handing of a stage to an agent. A replay compares these five fields, in this order.
type Dispatch struct {
	Stage Stage `json:"stage"`
	// Occurrence counts from 1, per stage.
	Occurrence int   `json:"occurrence"`
	Route      Route `json:"route"`
	// Session is the dispatch whose conversation this one continues, or empty.
	Session DispatchID `json:"session"`
	Source  Digest     `json:"source"`
}

// ID returns STAGE#OCCURRENCE.
func (d Dispatch) ID() DispatchID {
	return DispatchID(string(d.Stage) + "#" + strconv.Itoa(d.Occurrence))
}

func (d Dispatch) String() string {
	text := fmt.Sprintf("%s on %s", d.ID(), d.Route)
	if d.Session != "" {
		text += ", continuing " + string(d.Session)
	}
	return text
}

// Occurrence returns the number after the stage, or 0 if there is none.
func (id DispatchID) Occurrence() int {
	_, digits, _ := strings.Cut(string(id), "#")
	occurrence, _ := strconv.Atoi(digits)
	return occurrence
}
