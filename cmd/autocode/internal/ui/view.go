package ui

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// PrintStanding prints the run's status, and what it proves or still needs.
func PrintStanding(out *term.Stream, dir string, view engine.View) {
	style := term.Yellow
	if view.CompletionCurrent {
		style = term.Green
	} else if view.Refusal != nil {
		style = term.Red
	}
	session := view.Workflow == events.WorkflowSession
	if session && view.Origin == events.OriginLive {
		dir = filepath.Base(dir) // Its folder is in the store, and every command takes its name.
	}
	out.Printf("\n%s  %s\n", out.Paint(style, term.Safe(StatusWord(view.Status, session))), dir)
	row := func(name, text string) {
		out.Printf("  %-9s %s\n", name, term.Safe(strings.TrimLeft(string(term.Block("            ", text)), " ")))
	}
	if view.Workflow != "" && !session {
		row("workflow", string(view.Workflow))
	}
	if view.Usage.Tokens() > 0 {
		row("usage", view.Usage.String())
	}
	if progress := view.ReplayProgress; progress != nil {
		row("recording", progress.ManifestSHA256)
	}
	switch {
	case view.ReplayResult != nil:
		row("proof", "none: this is a simulation, and no check ran. The original ended as "+string(view.ReplayResult.RecordedVerdict))
	case view.CompletionCurrent:
		row("proof", "current: the checks passed in this run, on these very files")
	case view.Done:
		row("proof", "not current: "+view.NotCurrent)
	case reproducedFailure(view):
		row("proof", "none: the checks fail, here as they did in the recording")
	}
	switch view.Status {
	case engine.StatusPaused:
		row("cause", view.Needs.Reason)
	case engine.StatusRunning:
		row("needs", view.Needs.Reason)
	}
	for _, result := range view.Checks {
		if !result.Holds() && view.ReplayResult == nil {
			row("check", result.String())
		}
	}
	if view.Done && view.Result != "" {
		out.Printf("\n%s\n", term.Block("", view.Result))
	}
	for _, finding := range view.Findings {
		out.Printf("\n%s (%s)\n%s\n", finding.ID, severity(finding.Blocking), term.Block("  ", finding.Text))
	}
	if view.Refusal != nil {
		out.Printf("\n")
		PrintRefusal(out, view.Refusal)
	}
}

func severity(blocking bool) string {
	if blocking {
		return "blocking"
	}
	return "minor"
}

// PrintRequest shows in full what a person is asked to decide.
func PrintRequest(out *term.Stream, view engine.View) {
	if view.Needs == nil {
		return
	}
	switch needs := view.Needs; needs.Kind {
	case events.RequestApprovePlan:
		PrintPlan(out, view.Plan, view.Workflow)
		for _, concern := range needs.Concerns {
			out.Printf("%s\n%s\n", out.Paint(term.Yellow, term.Safe("Open concern ("+severity(concern.Blocking)+")")), term.Block("  ", concern.Text))
		}
		if needs.Milestone != view.Plan.Milestones[0].ID {
			out.Printf("The next milestone is %s.\n", needs.Milestone)
		}
	case events.RequestAnswer:
		out.Printf("\n%s\n", out.Paint(term.Bold, "The planner asks"))
		for _, question := range needs.Questions {
			out.Printf("  %s\n%s\n", question.ID, term.Block("    ", question.Text))
		}
	case events.RequestReview:
		out.Printf("\n%s %s\n%s\n", out.Paint(term.Bold, "A person must review"), needs.Criterion.ID, term.Block("  ", needs.Criterion.Text))
	}
}

// PrintPlan prints a plan in full.
func PrintPlan(out *term.Stream, plan *events.Plan, workflow events.Workflow) {
	out.Printf("\n%s\n%s\n", out.Paint(term.Bold, "Plan"), term.Block("  ", plan.Summary))
	for _, milestone := range plan.Milestones {
		out.Printf("  %s: %s\n", milestone.ID, milestone.Objective)
		for _, criterion := range plan.CriteriaOf(milestone) {
			out.Printf("    %s (%s): %s\n", criterion.ID, criterion.Kind, criterion.Text)
			if criterion.Check != "" {
				out.Printf("      $ %s\n", criterion.Check)
			}
		}
	}
	if regression := plan.Regression; regression != nil && workflow == events.WorkflowBugfix {
		out.Printf("  Regression cases: %s (tests in %s)\n      $ %s\n",
			strings.Join(regression.Cases, ", "), cmp.Or(strings.Join(regression.TestPaths, ", "), "no file"), regression.Command)
	}
	for _, exclusion := range plan.Exclusions {
		out.Printf("  Left out: %s\n", exclusion)
	}
	out.Printf("\n")
}

// PrintNext gives the exact commands that go on from here.
func PrintNext(out *term.Stream, dir string, view engine.View) {
	if view.Origin == events.OriginFork && view.ReplayProgress == nil && view.Status != engine.StatusRunning {
		out.Printf("\nTo bring the fork's change home, run this in your project:\n  %s\n", CommandLine("apply", dir))
	}
	needs := view.Needs
	if needs == nil {
		return
	}
	on := func(name string, more ...string) string {
		return CommandLine(append([]string{name, "--run-dir", dir}, more...)...)
	}
	switch {
	case needs.Unattended:
		out.Printf("\nNothing is advancing it. Go on with:\n  %s\n", on("resume"))
	case needs.Kind == engine.NeedContinue && view.Workflow == events.WorkflowSession && view.Origin == events.OriginLive:
		out.Printf("\nTo follow it:\n  %s\n", CommandLine("log", "--watch"))
	case needs.Kind == engine.NeedContinue:
		out.Printf("\nTo follow it:\n  %s\n", CommandLine("journal", "log", "--follow", dir))
	case view.ReplayProgress != nil:
		out.Printf("\nThe recording ends here, as the original run did. No person decides in a replay.\n")
	case view.Workflow == events.WorkflowSession && view.Origin == events.OriginLive:
		out.Printf("\nThe session goes on at your agent's next prompt. To run checks on the files as they are then:\n  %s\n", CommandLine("check", filepath.Base(dir)))
	case needs.Kind == events.RequestResume:
		advice := "Deal with the cause and go on. --provider, --model or --role change the agent."
		if view.OwnCommand {
			advice = "The command is not run again. To run the checks on the files as they are then:"
		} else if needs.Pause == events.PauseCost {
			advice = "To spend as much again, or up to a new --max-cost:"
		}
		out.Printf("\n%s\n  %s\n", advice, on("resume"))
		if needs.Correctable && (needs.Pause == events.PauseBuilds || needs.Pause == events.PauseChecks) {
			out.Printf("If your own check or set-up is at fault, add --check CMD or --setup CMD.\n")
			if view.Plan != nil {
				out.Printf("If the plan is:\n  %s\n", on("feedback", "what to change"))
			}
		}
		out.Printf("To see what happened:\n  %s\n", CommandLine("journal", "show", dir, "end"))
	case needs.Token == "":
		out.Printf("\nThe run has lost its local facts. To get a new token:\n  %s\n", on("resume"))
	case needs.Kind == events.RequestAnswer:
		var answers []string
		for _, question := range needs.Questions {
			answers = append(answers, question.ID+"=your answer")
		}
		out.Printf("\nNext:\n  %s\n", on("answer", append([]string{"--token", needs.Token}, answers...)...))
	default:
		out.Printf("\nNext, one of:\n  %s\n  %s\n", on("approve", "--token", needs.Token), on("feedback", "--token", needs.Token, "what to change"))
	}
}

// reproducedFailure reports whether a replay has come to its end, and its last checks fail.
func reproducedFailure(view engine.View) bool {
	return view.Origin == events.OriginFresh && view.Refusal == nil && view.Status != engine.StatusRunning && events.VerdictOf(view.Checks) == events.Fail
}
