package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looplab/fsm"

	"github.com/autocode/autocode/events"
)

// Phase is where a task stands: a stage, or one of the phases in which no agent works.
type Phase string

const (
	uncreated      Phase = "new"
	recognize            = Phase(events.StageRecognize)
	investigate          = Phase(events.StageInvestigateBug)
	draftPlan            = Phase(events.StageDraftPlan)
	reviewPlan           = Phase(events.StageReviewPlan)
	revisePlan           = Phase(events.StageRevisePlan)
	build                = Phase(events.StageBuild)
	reviewWork           = Phase(events.StageReviewWork)
	reviewChange         = Phase(events.StageReviewChange)
	answerQuestion       = Phase(events.StageAnswerQuestion)
	turn                 = Phase(events.StageTurn)
	awaitAnswers   Phase = "await_answers"
	awaitApproval  Phase = "await_approval"
	awaitReview    Phase = "await_review"
	checks         Phase = "checks"
	paused         Phase = "paused"
	done           Phase = "done"
)

// A trigger is what an accepted event amounts to.
type trigger string

const (
	unpinned      trigger = "unpinned"
	diagnosed     trigger = "diagnosed"
	asked         trigger = "questions"
	answered      trigger = "answered"
	planned       trigger = "planned"
	objected      trigger = "blocking concern"
	planReviewed  trigger = "reviewed"
	approved      trigger = "approved"
	sentBack      trigger = "feedback"
	checksDue     trigger = "checks due"
	reviewDue     trigger = "review due"
	personDue     trigger = "person due"
	rework        trigger = "rework"
	nextMilestone trigger = "next milestone"
	nextApproval  trigger = "progressive"
	completed     trigger = "complete"
	halted        trigger = "pause"
)

func job(workflow events.Workflow) trigger { return trigger(workflow) + " job" }
func followUp(phase Phase) trigger         { return "follow up with " + trigger(phase) }
func resume(phase Phase) trigger           { return "resume " + trigger(phase) }

type edge struct {
	on   trigger
	from []Phase
	to   Phase
}

var stages = []Phase{recognize, investigate, draftPlan, reviewPlan, revisePlan, build, reviewWork, reviewChange, answerQuestion, turn}

// table is the whole life of a task. An event that is in no row leaves the phase
// as it is: a dispatch's start, a repeat of its stage, an edit, a change of route.
var table = append([]edge{
	{unpinned, []Phase{uncreated}, recognize},
	{job(events.WorkflowBuild), []Phase{uncreated, recognize}, draftPlan},
	{job(events.WorkflowBugfix), []Phase{uncreated, recognize}, investigate},
	{job(events.WorkflowDirect), []Phase{uncreated, recognize}, build},
	{job(events.WorkflowReview), []Phase{uncreated, recognize}, reviewChange},
	{job(events.WorkflowDiscuss), []Phase{uncreated, recognize}, answerQuestion},
	{job(events.WorkflowRecord), []Phase{uncreated}, build},
	{job(events.WorkflowSession), []Phase{uncreated}, turn},

	{diagnosed, []Phase{investigate}, draftPlan},
	{asked, []Phase{draftPlan, revisePlan}, awaitAnswers},
	{answered, []Phase{awaitAnswers}, draftPlan},
	{planned, []Phase{draftPlan, revisePlan}, reviewPlan},
	{objected, []Phase{reviewPlan}, revisePlan},
	{planReviewed, []Phase{reviewPlan}, awaitApproval},
	{sentBack, []Phase{awaitApproval, paused}, revisePlan},
	{approved, []Phase{awaitApproval}, build},

	{checksDue, []Phase{build, reviewWork, awaitReview, paused, done, checks}, checks},
	{reviewDue, []Phase{build, checks}, reviewWork},
	{personDue, []Phase{reviewWork, checks, awaitReview}, awaitReview},
	{rework, []Phase{checks, reviewWork, awaitReview}, build},
	{nextMilestone, []Phase{reviewWork, awaitReview}, build},
	{nextApproval, []Phase{reviewWork, awaitReview}, awaitApproval},
	{completed, []Phase{build, checks, reviewWork, awaitReview, reviewChange, answerQuestion, turn, paused}, done},

	{followUp(draftPlan), []Phase{done}, draftPlan},
	{followUp(build), []Phase{done}, build},
	{followUp(reviewChange), []Phase{done}, reviewChange},
	{followUp(answerQuestion), []Phase{done}, answerQuestion},
	{followUp(turn), []Phase{done, paused, checks}, turn},

	{halted, append([]Phase{checks, awaitReview}, stages...), paused},
}, resumptions()...)

func resumptions() (edges []edge) {
	for _, stage := range stages {
		edges = append(edges, edge{resume(stage), []Phase{paused}, stage})
	}
	return edges
}

// Transition is one move through the table.
type Transition struct {
	From Phase  `json:"from"`
	On   string `json:"on"`
	To   Phase  `json:"to"`
}

// Transitions lists every move that the table allows.
func Transitions() (all []Transition) {
	for _, row := range table {
		for _, from := range row.from {
			all = append(all, Transition{From: from, On: string(row.on), To: row.to})
		}
	}
	return all
}

type machine struct{ fsm *fsm.FSM }

func newMachine(transitions []Transition) machine {
	var rows fsm.Events
	for _, t := range transitions {
		rows = append(rows, fsm.EventDesc{Name: t.On, Src: []string{string(t.From)}, Dst: string(t.To)})
	}
	return machine{fsm.NewFSM(string(uncreated), rows, nil)}
}

func (m machine) fire(on trigger) (Transition, error) {
	from := Phase(m.fsm.Current())
	// A cancelled context would wedge the machine for good, so it never gets one.
	err := m.fsm.Event(context.Background(), string(on))
	if _, stayed := errors.AsType[fsm.NoTransitionError](err); err != nil && !stayed {
		return Transition{}, fmt.Errorf("the transition table has no move: %w", err)
	}
	return Transition{From: from, On: string(on), To: Phase(m.fsm.Current())}, nil
}

// Diagram draws the table in Mermaid, and marks the moves of path with their
// count. Any step can pause, so moves into and out of a pause appear only if taken.
func Diagram(path []Transition) string {
	taken := map[Transition]int{}
	var visited []string
	for _, move := range path {
		taken[move]++
		visited = append(visited, string(move.From), string(move.To))
	}
	var drawn []Transition
	for _, move := range Transitions() {
		if count := taken[move]; count > 0 {
			move.On = fmt.Sprintf("%s (taken %dx)", move.On, count)
		} else if move.From == paused || move.To == paused {
			continue
		}
		drawn = append(drawn, move)
	}
	// The only error is for an unknown kind of diagram.
	text, _ := fsm.VisualizeForMermaidWithGraphType(newMachine(drawn).fsm, fsm.StateDiagram)
	if len(visited) > 0 {
		slices.Sort(visited)
		text += "    classDef visited fill:#c8e6c9,stroke:#2e7d32,color:#000\n"
		text += "    class " + strings.Join(slices.Compact(visited), ",") + " visited\n"
	}
	return text
}
