package controller_test

import (
	"fmt"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func Example() {
	c := controller.New()
	_ = c.Apply(&events.RunCreated{
		Rules: 1, Workflow: events.WorkflowDirect,
		Roles: map[events.Role]events.Setting{events.RoleBuilder: {Route: events.Route{Provider: "codex", Effort: events.EffortHigh}}},
	})
	request := c.Next()
	fmt.Println(request)

	recorded := &events.DispatchStarted{Dispatch: request.Dispatch}
	recorded.Route.Effort = events.EffortLow
	refused := refusal.As(c.Apply(recorded))
	fmt.Printf("%s: %s, not %s\n", refused.Headline(), refused.Recorded, refused.Current)
	// Output:
	// build#1 on codex high
	// route mismatch at event 2 (build#1): codex low, not codex high
}
