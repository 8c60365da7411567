package provider

import (
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/process"
	"github.com/autocode/autocode/events"
)

type (
	// Session is a conversation that a provider can continue.
	Session = agent.Session
	// Observer follows a dispatch.
	Observer = agent.Observer
	// Result is how a dispatch ended.
	Result = agent.Result
)

// Request is an [agent.Request], with the tag that marks the dispatch's processes.
type Request struct {
	Stage          events.Stage
	Occurrence     int
	Route          events.Route
	Session        Session
	Prompt         string
	Schema         []byte
	Workspace, Dir string
	Env            []string
	Timeout        time.Duration
	Tag            process.Tag
}

func (r Request) forAgent() agent.Request {
	return agent.Request{
		Stage: r.Stage, Occurrence: r.Occurrence, Route: r.Route, Session: r.Session, Prompt: r.Prompt, Schema: r.Schema,
		Workspace: r.Workspace, Dir: r.Dir, Env: r.Env, Timeout: r.Timeout,
	}
}
