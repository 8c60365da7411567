package history

import "github.com/autocode/autocode/events"

// Of returns the history of events that were just made, and whose payloads are in the store. It must not be closed.
func Of(made []events.Event, store Verifiable) *History { return &History{events: made, store: store} }
