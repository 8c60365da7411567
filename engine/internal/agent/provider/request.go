package provider

import "github.com/autocode/autocode/engine/internal/agent"

type (
	// Request is one dispatch.
	Request = agent.Request
	// Session is a conversation that a provider can continue.
	Session = agent.Session
	// Observer follows a dispatch.
	Observer = agent.Observer
	// Result is how a dispatch ended.
	Result = agent.Result
)
