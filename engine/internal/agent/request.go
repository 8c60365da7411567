package agent

import (
	"cmp"
	"time"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/events"
)

// Session is a conversation that an agent can continue. It is a local fact, never journalled.
type Session struct {
	ID string `json:"id"`
	// Totals is the session's usage so far, which some CLIs count into each later dispatch.
	Totals events.Usage `json:"totals"`
	// Dir is where the session last ran, if it can be continued only there.
	Dir string `json:"dir,omitzero"`
}

// Request is one dispatch. The role, and whether files may change, follow from the stage.
type Request struct {
	Stage      events.Stage
	Occurrence int
	Route      events.Route
	// Session is zero to start afresh.
	Session Session
	Prompt  string
	Schema  []byte
	// Workspace is what the agent may use, and Dir is where in it the agent starts. Both are absolute.
	Workspace, Dir string
	// Env is the whole environment.
	Env     []string
	Timeout time.Duration
	// Patience is how long the agent may wait in one go for a rate limit to lift. Zero is a minute.
	Patience time.Duration
	// Budget is what the dispatch may cost, in dollars. Zero is no limit.
	Budget float64
	// Network says whether a Builder's sandbox lets it reach the network. Nil leaves that to the agent's own settings.
	Network *bool
	// Credentials are the files and folders that stay closed where a stage is let read outside the workspace.
	Credentials []string
}

func (r Request) patience() time.Duration { return cmp.Or(r.Patience, time.Minute) }

func (r Request) getenv(name string) string { return environ.Get(r.Env, name) }

// Observer follows a dispatch. Its functions are called one at a time, and any may be nil.
type Observer struct {
	// Entry gets every entry of the transcript, in order.
	Entry func(events.Entry)
	// Calling is told that a tool call began, if the stream tells.
	Calling func(call string)
	// Usage gets the dispatch's usage so far, if the stream tells.
	Usage func(events.Usage)
}

// Result is how a dispatch ended.
type Result struct {
	// Outcome is ok for a trustworthy finish with a JSON object, which the caller must still validate.
	Outcome events.Outcome
	Report  []byte
	// Reason says why the outcome is not ok, and what to do if that is known.
	Reason string
	// Cause is set for a failure that has a pause of its own.
	Cause events.Pause
	// Model is the last that answered, if the agent says.
	Model   string
	Session Session
	Usage   events.Usage
}
