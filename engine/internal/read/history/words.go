package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/autocode/autocode/events"
)

// describeInSession names an event in the words of someone who only records sessions.
func describeInSession(event events.Event, point Point) string {
	words := event.Data.String()
	switch data := event.Data.(type) {
	case *events.RunCreated:
		words = "the start of the session"
	case *events.DispatchStarted:
		words = fmt.Sprintf("the start of %s", point.Dispatch)
	case *events.DispatchFinished:
		if words = fmt.Sprintf("the end of %s", point.Dispatch); data.Reason != "" {
			words += " (" + data.Reason + ")"
		}
	case *events.DispatchAbandoned:
		words = fmt.Sprintf("the end of %s (cut short)", point.Dispatch)
	case *events.SourceEdited:
		words = "an outside edit"
	case *events.RouteChanged:
		words = "the agent is now " + data.Setting.Provider
	case *events.ChecksFinished:
		words = "checks: " + words
	case *events.DecisionMade:
		if words = "checks were named"; data.Kind != events.DecisionCheck {
			words = fmt.Sprintf("prompt: %.200s", cmp.Or(strings.Join(strings.Fields(data.Text), " "), "(none)"))
		}
	}
	return fmt.Sprint(event.Seq, " ", words)
}
