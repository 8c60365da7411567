package history

import (
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A Visitor sees an event that the controller admits, with the state and request before it.
type Visitor func(events.Event, controller.State, controller.Request) error

// Fold feeds a new controller until an event is refused, and returns it as far as it got. Visit may be nil.
func Fold(history []events.Event, visit Visitor) (*controller.Controller, error) {
	control := controller.New()
	return control, feed(control, history, visit)
}

func feed(control *controller.Controller, history []events.Event, visit Visitor) error {
	for _, event := range history {
		state, request := control.State(), controller.Request{}
		if visit != nil {
			request = control.Next()
		}
		if err := control.Apply(event.Data); err != nil {
			return err
		}
		if visit != nil {
			if err := visit(event, state, request); err != nil {
				return err
			}
		}
	}
	return nil
}

// CreatedOf returns the first event's data. Whoever opens a history has seen to it that there is one.
func CreatedOf(history []events.Event) *events.RunCreated {
	return history[0].Data.(*events.RunCreated)
}

// CreatedAfter is the first event's data with the checks and set-up that the history's decisions have named since.
func CreatedAfter(history []events.Event) *events.RunCreated {
	for _, event := range slices.Backward(history) {
		if decision := checkDecision(event); decision != nil {
			return CreatedOf(history).After(decision)
		}
	}
	return CreatedOf(history)
}

// SetupAt is the set-up that the tree after event seq needs. A session names that only with its checks, which come later.
func SetupAt(history []events.Event, seq int) string {
	for _, event := range history[seq:] {
		if decision := checkDecision(event); decision != nil {
			return decision.Setup
		} else if event.Data.Type() == events.TypeChecksFinished {
			break
		}
	}
	return CreatedAfter(history[:seq]).Policy.Setup
}

func checkDecision(event events.Event) *events.DecisionMade {
	if decision, ok := event.Data.(*events.DecisionMade); ok && decision.Kind == events.DecisionCheck {
		return decision
	}
	return nil
}

// Admit holds a recorded event against the controller's request, and then against its own evidence.
// State is the controller's, with the recording's own first event.
func Admit(store source.Payloads, control *controller.Controller, state controller.State, data events.Data) error {
	if err := control.Check(data); err != nil {
		return NameDifferences(store, err)
	}
	return evidence.Verify(store, state, control.Next(), data)
}

// NameDifferences adds to the controller's source refusal the paths in which its two trees differ.
func NameDifferences(store source.Payloads, err error) error {
	var recorded, current events.Digest
	refused := refusal.As(err)
	if refused != nil && refused.Reason == refusal.Source &&
		recorded.UnmarshalText([]byte(refused.Recorded)) == nil && current.UnmarshalText([]byte(refused.Current)) == nil {
		changes, _ := source.Diff(store, recorded, current) // The mismatch stands even if a tree cannot be read.
		refused.Paths = PathsOf(changes)
	}
	return err
}
