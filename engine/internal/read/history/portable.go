package history

import (
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Unsupported refuses a launch that a recording cannot carry. Dropping the part would let a replay prove less than the run did.
func Unsupported(run *events.RunCreated) *refusal.Refusal {
	var what string
	switch policy := run.Policy; {
	case run.Protected > 0:
		what = "protected files (--protect)"
	case len(policy.ProtectChecks) > 0:
		what = "protected commands (--protect-check)"
	case len(policy.VisualRefs) > 0:
		what = "visual references (--visual-ref)"
	default:
		return nil
	}
	return refusal.New(refusal.Unsupported, "A recording cannot carry %s.", what).
		WithHint("Record the task without that flag. `autocode journal` and `autocode debug` still open this run.")
}

// CountProtected counts the files of the initial source that the policy protects.
func CountProtected(store source.Payloads, run *events.RunCreated) (count int, err error) {
	if len(run.Policy.Protect) == 0 {
		return 0, nil
	}
	globs, err := source.NewGlobs(run.Policy.Protect)
	if err != nil {
		return 0, refusal.New(refusal.Format, "The protected paths cannot be read: %v.", err)
	}
	err = source.Walk(store, run.Source, func(path string, entry events.TreeEntry) error {
		if entry.IsFile() && globs.Match(path) {
			count++
		}
		return nil
	})
	return count, err
}

// Unprotected does not take an event's word for it that the protected set is empty. The caller has validated the tree.
func Unprotected(store source.Payloads, run events.RunCreated) (err error) {
	if run.Protected, err = CountProtected(store, &run); err == nil && run.Protected > 0 {
		return Unsupported(&run)
	}
	return err
}

// Unportable refuses a history that may be neither exported nor replayed, whatever its events fold to.
func Unportable(history []events.Event) *refusal.Refusal {
	run := CreatedOf(history)
	if run.Origin.Kind == events.OriginRecorded {
		return refusal.New(refusal.Unsupported, "This run is a simulation: its checks never ran.").
			WithHint("Use the recording that it was made from.")
	}
	var building *events.DispatchStarted
	for _, event := range history {
		switch data := event.Data.(type) {
		case *events.ReplayRefused:
			return refusal.New(refusal.Unsupported, "This run is a replay that was refused.").At(event.Seq).
				WithHint("Use the recording that it was made from.")
		case *events.DispatchStarted:
			if building != nil && data.Stage.Writable() {
				return refusal.New(refusal.Unsupported, "The Builders %s and %s overlap, and a recording holds only serial Builders.",
					building.ID(), data.ID()).At(event.Seq)
			} else if data.Stage.Writable() {
				building = data
			}
		case *events.DispatchFinished, *events.DispatchAbandoned:
			building = nil
		case *events.ChecksFinished:
			// The protected set was empty at the start, but not for ever.
			if slices.ContainsFunc(data.Results, func(r events.Result) bool { return r.Kind == events.CheckProtected && !r.Holds() }) {
				return Unsupported(&events.RunCreated{Protected: 1})
			}
		}
	}
	return Unsupported(run)
}

// unsettled refuses to export a run that has not finished, and neither waits nor is paused.
func unsettled(status Status, request controller.Request) *refusal.Refusal {
	if status != Running {
		return nil
	}
	refused := refusal.New(refusal.Incomplete, "The run has not finished, and neither waits nor is paused: it needs %s.", request).
		WithHint("Wait for it. If nothing is working on it, continue it with `autocode resume`.")
	if request.Kind == controller.Finish {
		refused.Dispatch = string(request.Dispatch.ID())
	}
	return refused
}

// Unsimulable refuses the shapes whose archived checks cannot stand for the whole task.
func Unsimulable(history []events.Event) *refusal.Refusal {
	refuse := func(seq int, what string) *refusal.Refusal {
		return refusal.New(refusal.Unsupported, "Recorded checks cannot stand for %s.", what).At(seq).
			WithHint("Replay it with fresh checks: leave out --recorded-checks.")
	}
	if CreatedOf(history).Redacted != nil {
		return refuse(1, "a redacted recording")
	}
	if CreatedOf(history).Policy.Progressive {
		return refuse(1, "a progressive run")
	}
	for _, event := range history {
		plan := ApprovedPlan(event)
		if plan == nil {
			continue
		}
		if len(plan.Milestones) != 1 {
			return refuse(event.Seq, "a plan with several milestones")
		}
		for _, criterion := range plan.Criteria {
			if criterion.Kind != events.CriterionCheck && criterion.Kind != events.CriterionHuman {
				return refuse(event.Seq, "the "+string(criterion.Kind)+" criterion "+criterion.ID)
			}
			if !slices.Contains(plan.Milestones[0].Criteria, criterion.ID) {
				return refuse(event.Seq, "a milestone that does not cover the criterion "+criterion.ID)
			}
		}
	}
	return nil
}

// ApprovedPlan returns the plan that the event approves, if it approves one.
func ApprovedPlan(event events.Event) *events.Plan {
	if decision, ok := event.Data.(*events.DecisionMade); ok && decision.Kind == events.DecisionApprovePlan && decision.Request != nil {
		return decision.Request.Plan
	}
	return nil
}
