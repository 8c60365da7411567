package page

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// A proof is the page's first answer: whether checks passed on the files that the run ended with.
type proof struct {
	Tone          tone
	Headline, Why text
	// Round is the event of the checks that it speaks of, or 0.
	Round int
}

// proof needs the steps to have been read.
func (r *reader) proof() proof {
	round, seq := r.lastRound()
	not := func(why string) proof { return proof{wary, "Not proved", text(why), seq} }
	switch {
	case r.view.Refusal != nil:
		return proof{bad, "Refused", text(r.censor.Text(r.view.Refusal.Headline())), 0}
	case r.simulated():
		return not("This is a simulation.")
	case round == nil && r.session():
		return not("No check has run on these files. To run some: autocode check")
	case round == nil:
		return not("No check has run.")
	case round.Verdict != events.Pass && round.SourceAfter == r.state.Source:
		return proof{bad, "Checks failed", "The last checks failed on the final files.", seq}
	case round.Verdict != events.Pass:
		return not("The last checks failed, and files have changed since.")
	case round.Unproven || len(round.Unsettled) > 0:
		return not(unproven(round))
	case round.SourceAfter != r.state.Source:
		return not("Files changed after the last checks passed.")
	case r.view.Status != engine.StatusTaskComplete:
		return not("The last checks passed, but the run has not finished.")
	case r.view.Origin == events.OriginLive && r.state.Created.Redacted != nil:
		return not("The checks passed before this recording was redacted. To run them on what is left: autocode verify")
	case r.state.Checks == nil:
		return not("The work went on after the last checks passed.")
	case !r.state.Proved():
		return not("The run had no check to run.")
	case r.notCurrent != "":
		return proof{wary, "Not current", text(r.censor.Text("The checks passed, but " + r.notCurrent + ".")), seq}
	case len(r.dropped()) > 0:
		return proof{wary, "Checks passed, after a failing one was replaced", text(r.censor.Text("This failed, and no longer runs: " + r.dropped()[0].String())), seq}
	case r.changedTests > 0:
		return proof{wary, "Checks passed on the final files, with changes to the tests", "To run them with the tests as they were: autocode verify", seq}
	}
	return proof{good, "Checks passed on the final files", "That is what was recorded. To run them again: autocode verify", seq}
}

func unproven(round *events.ChecksFinished) string {
	if len(round.Unsettled) > 0 {
		return "The checks never passed on just these files, because some kept changing: " + strings.Join(round.Unsettled, ", ")
	}
	return "The checks did not run on just the files that this round left, so they prove nothing about those."
}

// lastRound returns the latest checks that ran any, and their event. A history that does not verify has none to go by.
func (r *reader) lastRound() (*events.ChecksFinished, int) {
	for _, event := range slices.Backward(r.history.Events()) {
		if round, ok := event.Data.(*events.ChecksFinished); ok && r.mismatch == nil && len(round.Results) > 0 {
			return round, event.Seq
		}
	}
	return nil, 0
}

// A droppedCheck failed the last time that it ran, in the event seq, and is not in the last round.
type droppedCheck struct {
	events.Check
	seq int
}

func (r *reader) dropped() (dropped []droppedCheck) {
	_, last := r.lastRound()
	seen := map[events.Check]bool{}
	for _, event := range slices.Backward(r.history.Events()[:last]) {
		round, ok := event.Data.(*events.ChecksFinished)
		if !ok {
			continue
		}
		for _, result := range round.Results {
			if !seen[result.Check] && event.Seq < last && result.Kind == events.CheckCommand && !result.Holds() {
				dropped = append(dropped, droppedCheck{result.Check, event.Seq})
			}
			seen[result.Check] = true
		}
	}
	return dropped
}
