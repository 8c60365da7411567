package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func (r *reader) json(value any) block {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	r.fail(encoder.Encode(value))
	return r.code("", out.String())
}

func each[T any](items []T, as func(T) block) (blocks []block) {
	for _, item := range items {
		blocks = append(blocks, as(item))
	}
	return blocks
}

func (r *reader) report(end *events.DispatchFinished) {
	if !end.HasReport() {
		return
	}
	report, err := events.DecodeReport(r.point.Dispatch.Stage(), end.Report)
	if err != nil {
		r.list("Report", r.code("", string(end.Report)))
		return
	}
	switch report := report.(type) {
	case *events.RecognitionReport:
		r.fact("Small task", report.Small)
		r.list("Report", r.item(string(report.Workflow), plain, report.Reason))
	case *events.DiagnosisReport:
		r.answer("Diagnosis", report.Diagnosis)
	case *events.PlanReport:
		r.questions(report.Questions)
		r.plan(report.Plan)
	case *events.PlanReviewReport:
		if r.concerns(report.Concerns); len(report.Concerns) == 0 {
			r.addProse("Concerns", "None.")
		}
	case *events.BuildReport:
		r.answer("The agent's summary", report.Summary)
	case *events.WorkReviewReport:
		r.list("Criteria, as the reviewer judged them", each(report.Criteria, func(c events.Judgement) block {
			if c.Met {
				return r.item(c.ID+" met", good, c.Evidence)
			}
			return r.item(c.ID+" unmet", bad, c.Evidence)
		})...)
		r.list("Findings", r.findings(report.Findings)...)
		r.addProse("Resolved", strings.Join(report.Resolved, ", "))
		r.list("Commands cited", each(report.Commands, func(command string) block { return r.code("", command) })...)
	case *events.ChangeReviewReport:
		r.answer("The agent's summary", report.Summary)
		r.list("Findings", r.findings(report.Findings)...)
	case *events.AnswerReport:
		r.answer("Answer", report.Answer)
	}
}

func (r *reader) plan(plan *events.Plan) {
	if plan == nil {
		return
	}
	r.list("Plan", r.agentText(plan.Summary, r.pool.room(1)))
	r.list("Milestones", each(plan.Milestones, func(m events.Milestone) block {
		return r.item(m.ID, plain, fmt.Sprintf("%s (%s)", m.Objective, strings.Join(m.Criteria, ", ")))
	})...)
	r.list("Criteria", each(plan.Criteria, r.criterion)...)
	r.list("Out of scope", each(plan.Exclusions, func(words string) block { return r.item("", plain, words) })...)
	if proof := plan.Regression; proof != nil {
		r.list("Regression proof", r.code("command", proof.Command),
			r.code("cases", strings.Join(proof.Cases, "\n")), r.code("test paths", strings.Join(proof.TestPaths, "\n")))
	}
}

func (r *reader) criterion(c events.Criterion) block {
	proof := strings.TrimSuffix(string(c.Kind)+": "+c.Check, ": ")
	if !fitsLine(proof) {
		return r.item(c.ID, plain, c.Text+"\n"+proof)
	}
	b := r.item(c.ID, plain, c.Text)
	b.Note = text(proof)
	return b
}

func (r *reader) questions(questions []events.Question) {
	r.list("Questions", each(questions, func(q events.Question) block { return r.item(q.ID, plain, q.Text) })...)
}

func (r *reader) objection(id string, blocking bool, words string) block {
	if blocking {
		return r.item(strings.TrimSpace(id+" blocking"), bad, words)
	}
	return r.item(cmp.Or(id, "minor"), wary, words)
}

func (r *reader) concerns(concerns []events.Concern) {
	r.list("Concerns", each(concerns, func(c events.Concern) block { return r.objection("", c.Blocking, c.Text) })...)
}

func (r *reader) findings(findings []events.Finding) []block {
	return each(findings, func(f events.Finding) block { return r.objection(f.ID, f.Blocking, f.Text) })
}

var decisions = map[events.DecisionKind]text{
	events.DecisionApprovePlan: "plan approved", events.DecisionAnswer: "questions answered",
	events.DecisionApproveReview: "review approved", events.DecisionFeedback: "feedback given",
	events.DecisionFollowUp: "follow-up", events.DecisionResume: "resumed",
	events.DecisionCheck: "checks named", events.DecisionInstruction: "instruction",
}

func (r *reader) decision(made *events.DecisionMade) {
	r.step.Title = decisions[made.Kind]
	if made.Text != "" {
		if r.badge(string(r.step.Title), plain); r.commitRange() != nil {
			r.badge("prompt", plain) // It may be the first of its own session.
		}
		r.step.Title = firstLine(r.censor.Text(made.Text))
		r.ask("The person said", made.Text)
	}
	r.listAs(roleReply, "Checks from here on", each(made.Checks, func(command string) block { return r.code("", command) })...)
	if made.Setup != "" {
		r.list("Set-up", r.code("", made.Setup))
	}
	if made.MaxCost > 0 {
		r.fact("New cost cap", dollars(made.MaxCost))
	}
	asked := cmp.Or(made.Request, &events.PublicRequest{})
	r.fact("Milestone", asked.Milestone)
	r.fact("Paused by", asked.Pause)
	var answered []block
	for _, question := range asked.Questions {
		answered = append(answered, r.item(question.ID, plain, question.Text))
		for _, answer := range made.Answers {
			if answer.ID == question.ID {
				answered = append(answered, r.item("answer", plain, answer.Text))
			}
		}
	}
	r.listAs(roleReply, "Questions and answers", answered...)
	if asked.Criterion != nil {
		r.list("Criterion", r.criterion(*asked.Criterion))
	}
	r.concerns(asked.Concerns)
	r.plan(asked.Plan)
}

var waits = map[events.RequestKind]string{
	events.RequestApprovePlan: "It waits for a person to approve the plan.",
	events.RequestAnswer:      "It waits for a person's answers.",
	events.RequestReview:      "It waits for a person to review a criterion.",
	events.RequestResume:      "It is paused: ",
	engine.NeedContinue:       "It was still running, or had crashed. Next: ",
}

func (r *reader) needs(needs *engine.Needs) {
	if needs == nil {
		return
	}
	if r.session() {
		stands := "A turn was still under way."
		if needs.Kind != engine.NeedContinue {
			stands = "It stopped: " + needs.Reason
		}
		r.addProse("Where the session stands", stands)
		return
	}
	r.addProse("Where the run stands", waits[needs.Kind]+needs.Reason)
	r.questions(needs.Questions)
	r.concerns(needs.Concerns)
	if needs.Criterion != nil {
		r.list("Criterion", r.criterion(*needs.Criterion))
	}
}

func (r *reader) refusal(refused *refusal.Refusal) {
	if refused == nil {
		return
	}
	headline := r.item(refusal.Code, bad, r.censor.Prose(refused.Message))
	headline.Label = text(refused.Headline())
	blocks := []block{headline}
	if refused.Hint != "" {
		// The hint's command names the recording by its path on one machine.
		hint, _, hasCommand := strings.Cut(refused.Hint, "\n  autocode debug ")
		if hasCommand {
			hint += "\n  autocode debug SOURCE"
		}
		blocks = append(blocks, r.item("", plain, r.censor.Prose(hint)))
	}
	for _, part := range [][2]string{
		{"recorded", refused.Recorded}, {"current", refused.Current}, {"paths", strings.Join(refused.Paths, "\n")}, {"output", refused.Output},
	} {
		if part[1] != "" {
			blocks = append(blocks, r.code(part[0], part[1]))
		}
	}
	r.list("Refusal", blocks...)
}
