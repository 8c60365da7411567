package history

import (
	"cmp"
	"fmt"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// NeedContinue is the kind of [Needs] while a run is running.
const NeedContinue events.RequestKind = "continue"

// View is a run as people and scripts see it. The three Replay fields only describe: nothing reads them back.
type View struct {
	Status Status `json:"status"`
	Done   bool   `json:"done"`
	// CompletionCurrent says that checks passed in this very run, on the tree that is on disk now.
	CompletionCurrent bool            `json:"completion_current"`
	Workflow          events.Workflow `json:"workflow"`
	Plan              *events.Plan    `json:"plan"`
	Usage             events.Usage    `json:"usage"`
	Needs             *Needs          `json:"needs"`

	Brief  string            `json:"brief"`
	Origin events.OriginKind `json:"origin"`
	// OwnCommand says that the Builder is the user's own command, which `record` ran once.
	OwnCommand bool `json:"own_command,omitempty"`
	// NotCurrent says why a task that is done is not current.
	NotCurrent string `json:"not_current,omitempty"`
	// Checks are the results of the latest round.
	Checks []events.Result `json:"checks,omitempty"`
	// Result is the latest summary of a build or a change, or the answer to the question.
	Result   string           `json:"result,omitempty"`
	Findings []events.Finding `json:"findings,omitempty"`
	Refusal  *refusal.Refusal `json:"refusal,omitempty"`

	ReplayProgress *ReplayProgress `json:"replay_progress"`
	ReplayResult   *ReplayResult   `json:"replay_result"`
	ReplaySource   ReplaySource    `json:"replay_source"`
}

// Needs is what must happen before a run goes on.
type Needs struct {
	Kind events.RequestKind `json:"kind"`
	// Token belongs to an approval, an answer or a review.
	Token     string            `json:"token,omitempty"`
	Questions []events.Question `json:"questions,omitempty"`
	Criterion *events.Criterion `json:"criterion,omitempty"`
	// Concerns are the Plan Reviewer's, and Milestone is the one that approval would start.
	Concerns  []events.Concern `json:"concerns,omitempty"`
	Milestone string           `json:"milestone,omitempty"`
	// Pause is the cause of a pause. Reason explains it, or says what a running run does next.
	Pause  events.Pause `json:"pause,omitempty"`
	Reason string       `json:"reason,omitempty"`
	// Correctable says that the pause takes feedback, and new checks or a new set-up.
	Correctable bool `json:"correctable,omitempty"`
	// Unattended says that no process is advancing a running run, as after a crash.
	Unattended bool `json:"unattended,omitempty"`
}

// ReplayProgress says how far a replay has come.
type ReplayProgress struct {
	ManifestSHA256 string `json:"manifest_sha256"`
	// Checks is "fresh" or "recorded".
	Checks events.OriginKind `json:"checks"`
	// Consumed and Total count dispatches.
	Consumed int `json:"consumed"`
	Total    int `json:"total"`
	// NextDispatch is an id, or "end".
	NextDispatch events.DispatchID `json:"next_dispatch"`
	// Isolation names what hides the original from the checks, and Sandbox what confines them:
	// "namespaces", "bubblewrap" or "sandbox-exec". Each is empty if it is not in force.
	Isolation string `json:"isolation"`
	Sandbox   string `json:"sandbox"`
}

// ReplayResult marks a simulation.
type ReplayResult struct {
	Simulated bool `json:"simulated"`
	// RecordedVerdict is the original run's last status.
	RecordedVerdict Status `json:"recorded_verdict"`
}

// ReplaySource says what an export would take. It does not read the payloads, which export also verifies.
type ReplaySource struct {
	Version    int  `json:"version"`
	Events     int  `json:"events"`
	Dispatches int  `json:"dispatches"`
	Exportable bool `json:"exportable"`
	// Reason and WhyNot are those of the refusal that an export would meet.
	Reason refusal.Reason `json:"reason,omitempty"`
	WhyNot string         `json:"why_not,omitempty"`
}

// View is all of the view that follows from the events alone.
func (s Standing) View() View {
	state, followed := s.State, s.Followed
	view := View{
		Status: s.Status, Done: s.Status == TaskComplete,
		Workflow: state.Workflow, Plan: state.Plan, Usage: state.Usage,
		Brief: state.Created.Brief, Origin: state.Created.Origin.Kind, OwnCommand: state.OwnCommand(),
		Result: state.Result, Findings: state.Findings, Refusal: state.Refusal,
		ReplaySource: ReplaySource{Version: state.Created.Format, Events: state.Seq, Dispatches: state.Dispatches, Exportable: true},
	}
	if state.Checks != nil {
		view.Checks = state.Checks.Results
	}
	if followed != nil {
		view.ReplayProgress = progressOf(followed, state)
	}
	if view.Origin == events.OriginRecorded {
		view.ReplayResult = &ReplayResult{Simulated: true}
		if followed != nil {
			original, _ := Fold(followed.Events, nil) // One that does not fold has the status that it reached.
			view.ReplayResult.RecordedVerdict = StatusOf(original.Next())
		}
	}
	if view.Status == Running {
		view.Needs = &Needs{Kind: NeedContinue, Reason: s.Request.String()}
	} else if public := s.Request.Public; public != nil {
		view.Needs = &Needs{
			Kind: public.Kind, Questions: public.Questions, Criterion: public.Criterion, Concerns: public.Concerns,
			Milestone: public.Milestone, Pause: public.Pause, Reason: pauseReason(public.Pause, state),
			Correctable: public.Kind == events.RequestResume && state.Correctable(),
		}
	}
	if unfit := s.Unexportable; unfit != nil {
		view.ReplaySource.Exportable, view.ReplaySource.Reason, view.ReplaySource.WhyNot = false, unfit.Reason, unfit.Message
	}
	if s.Mismatch != nil {
		view.Status, view.Done, view.Needs, view.Refusal = ReplayRefused, false, nil, s.Mismatch
	}
	return view
}

func progressOf(followed *Followed, state controller.State) *ReplayProgress {
	progress := &ReplayProgress{ManifestSHA256: state.Created.Origin.Recording, Checks: events.OriginFresh, Consumed: state.Dispatches, NextDispatch: "end"}
	if state.Created.Origin.Kind == events.OriginRecorded {
		progress.Checks = events.OriginRecorded
	}
	for _, event := range followed.Events {
		if started, ok := event.Data.(*events.DispatchStarted); ok {
			if progress.Total == progress.Consumed {
				progress.NextDispatch = started.ID()
			}
			progress.Total++
		}
	}
	return progress
}

func pauseReason(pause events.Pause, state controller.State) string {
	switch pause {
	case events.PauseFailed, events.PauseTimeout:
		return cmp.Or(state.Setback.Reason, "the dispatch ended as "+string(state.Setback.Outcome))
	case events.PauseRateLimit:
		return "rate limit: " + state.Setback.Reason
	case events.PauseLogin:
		return "not logged in: " + state.Setback.Reason
	case events.PauseCost:
		return fmt.Sprintf("the cost cap of $%.4g is reached, with $%.4f spent", state.CostLimit, state.Usage.CostUSD)
	case events.PauseInvalid:
		return "the report was invalid twice: " + state.Setback.Reason
	case events.PauseBuilds:
		return fmt.Sprintf("the limit of builds is reached, with %d turned down", state.FailedRounds)
	case events.PauseChecks:
		return "the checks failed"
	}
	return ""
}
