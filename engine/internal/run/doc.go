// Package run advances one run. [Run.Advance] asks the controller what must happen, gets one
// event from a [history.Supplier], lets the controller accept it, and only then appends it.
//
// The package does not know who supplies the events: agents, a recording or an agent's
// hooks. A person's decision and a recorded one are both built by [Run.Decision].
package run
