package schema

import "github.com/autocode/autocode/events"

// For returns the schema of a stage's report as compact JSON, or nil if there is no such stage.
func For(stage events.Stage) []byte {
	switch stage {
	case events.StageRecognize:
		return object(
			key{"workflow", "The workflow that fits the brief.", enum(
				events.WorkflowBuild, events.WorkflowBugfix, events.WorkflowDirect, events.WorkflowReview, events.WorkflowDiscuss)},
			key{"small", "Whether the task is small enough for a light review of its plan.", boolean},
			key{"reason", "Why, in a sentence.", text},
		).bytes()
	case events.StageInvestigateBug:
		return object(key{"diagnosis", "The cause of the bug, where it is, and how to reproduce it.", text}).bytes()
	case events.StageDraftPlan, events.StageRevisePlan:
		return object(
			key{"questions", "What a person must answer before you can plan. Empty when you give a plan.", list(object(
				key{"id", "Short and unique, such as Q1, with no equals sign.", text},
				key{"text", "The question.", text},
			))},
			key{"plan", "Null while there are questions.", nullable(plan())},
		).bytes()
	case events.StageReviewPlan:
		return object(key{"concerns", "Objections to the plan. Empty if it is sound.", list(object(
			key{"text", "What is wrong, and what would put it right.", text},
			key{"blocking", "Whether the plan must change before work starts.", boolean},
		))}).bytes()
	case events.StageBuild:
		return object(key{"summary", "What you changed, and anything left undone.", text}).bytes()
	case events.StageReviewWork:
		return object(
			key{"criteria", "One judgement for each criterion under review. One that is left out counts as unmet.", list(object(
				key{"id", "The criterion's id in the plan.", text},
				key{"met", "Whether the work meets it.", boolean},
				key{"evidence", "What you saw that shows so.", text},
			))},
			findings(),
			key{"resolved", "The ids of earlier findings that are now fixed.", list(text)},
			key{"commands", "Shell commands that you ran yourself in this review and rely on, exactly as run. May be empty.", list(text)},
		).bytes()
	case events.StageReviewChange:
		return object(key{"summary", "Your overall view of the change.", text}, findings()).bytes()
	case events.StageAnswerQuestion, events.StageTurn:
		return object(key{"answer", "The whole answer, as the person will read it.", text}).bytes()
	}
	return nil
}

func plan() node {
	return object(
		key{"summary", "What will be done, and how.", text},
		key{"exclusions", "What is deliberately left out.", list(text)},
		key{"criteria", "The conditions of success. At least one.", list(object(
			key{"id", "Short and unique, such as C1.", text},
			key{"text", "The condition.", text},
			key{"kind", "check: a command decides. brief: output that the brief spells out. " +
				"lifecycle: survives a kill and restart. human, visual: a person decides.", enum(
				events.CriterionCheck, events.CriterionBrief, events.CriterionLifecycle, events.CriterionHuman, events.CriterionVisual)},
			key{"check", "A command for sh -c that exits 0 only if the condition holds. Empty for the kinds human and visual.", text},
		))},
		key{"milestones", "The parts of the work, in order. Together they name every criterion.", list(object(
			key{"id", "Short and unique, such as M1.", text},
			key{"objective", "What this part delivers.", text},
			key{"criteria", "The ids of the criteria that it meets. At least one.", list(text)},
		))},
		key{"regression", "For a bug fix, the tests that fail before it and pass after. Otherwise null.", nullable(object(
			key{"command", "A command for sh -c that runs the one case named in $AUTOCODE_CASE.", text},
			key{"cases", "The names of the cases. At least one.", list(text)},
			key{"test_paths", "Globs of the test files, which are laid over the unfixed source.", list(text)},
		))},
	)
}

func findings() key {
	return key{"findings", "Faults that you saw. May be empty.", list(object(
		key{"id", "Short and unique, such as F1.", text},
		key{"text", "What is wrong, and where.", text},
		key{"blocking", "Whether it must be fixed.", boolean},
	))}
}
