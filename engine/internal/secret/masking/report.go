package masking

import (
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/events"
)

// Report masks a report's prose. Ids and check commands stay, because the run depends on them.
func Report(report events.Report, set *secret.Set) {
	mask := func(texts ...*string) {
		for _, text := range texts {
			*text = set.Mask(*text)
		}
	}
	switch report := report.(type) {
	case *events.RecognitionReport:
		mask(&report.Reason)
	case *events.DiagnosisReport:
		mask(&report.Diagnosis)
	case *events.PlanReport:
		each(report.Questions, func(question *events.Question) { mask(&question.Text) })
		if plan := report.Plan; plan != nil {
			mask(&plan.Summary)
			each(plan.Exclusions, func(text *string) { mask(text) })
			each(plan.Criteria, func(criterion *events.Criterion) { mask(&criterion.Text) })
			each(plan.Milestones, func(milestone *events.Milestone) { mask(&milestone.Objective) })
		}
	case *events.PlanReviewReport:
		each(report.Concerns, func(concern *events.Concern) { mask(&concern.Text) })
	case *events.BuildReport:
		mask(&report.Summary)
	case *events.WorkReviewReport:
		each(report.Criteria, func(judgement *events.Judgement) { mask(&judgement.Evidence) })
		each(report.Findings, func(finding *events.Finding) { mask(&finding.Text) })
		// A citation is masked as its receipt is, or the two would no longer match.
		each(report.Commands, func(command *string) { *command = Command(*command, set) })
	case *events.ChangeReviewReport:
		mask(&report.Summary)
		each(report.Findings, func(finding *events.Finding) { mask(&finding.Text) })
	case *events.AnswerReport:
		mask(&report.Answer)
	}
}

// Command unwraps a command that holds a secret first, since a wrapper's quoting can split one.
func Command(command string, set *secret.Set) string {
	script := shell.Unwrap(command)
	if masked := set.Mask(script); masked != script {
		return masked
	}
	return set.Mask(command)
}

func each[T any](items []T, visit func(*T)) {
	for n := range items {
		visit(&items[n])
	}
}

// Entry masks a line of a transcript.
func Entry(entry events.Entry, set *secret.Set) events.Entry {
	entry.Text, entry.Input, entry.Output = set.Mask(entry.Text), set.Mask(entry.Input), set.Mask(entry.Output)
	entry.Tool, entry.Command = set.Mask(entry.Tool), Command(entry.Command, set)
	return entry
}
