package agent

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

const (
	stderrLimit = 64 << 10
	// A session id shorter than this is not replaced in the transcript, where it would match ordinary text.
	plausibleID = 8
	// distinctiveID is the same for a report, where a wrong match would change the meaning.
	distinctiveID = 16
)

// A driver is one agent's side of one dispatch.
type driver interface {
	// invoke says how to start the program. scratch is a private directory that lasts as long as the dispatch.
	invoke(ctx context.Context, scratch string) (Invocation, error)
	// read takes a line of the stream, and reports whether the transcript now has all that it needs of it.
	read(line []byte) bool
	// finish ends the stream. It returns the reply, or why exit status 0 would not be trustworthy.
	finish() (reply string, err error)
}

// Dispatch follows one stage that an agent serves. The caller starts the
// program as [Dispatch.Prepare] says, and then calls [Dispatch.Conclude].
type Dispatch struct {
	Request
	agent    Agent
	driver   driver
	observer Observer
	// program answers a driver's questions while the dispatch is prepared.
	program Program
	// stop ends the program, and fails the dispatch with the error.
	stop func(error)

	sessionID string
	// sessionDir is set by a driver whose sessions are tied to a directory.
	sessionDir string
	// private lists every session id met.
	private []string
	usage   events.Usage
	// calls have begun and not ended.
	calls []openCall
	// lastError is the agent's latest word on what is wrong.
	lastError string
	stdout    lines
	stderr    tail
}

type openCall struct {
	id string
	events.Entry
}

// Begin returns a dispatch of an agent that [Agent.CanBeDriven]. The dispatch calls stop when the program must be ended.
func (a Agent) Begin(request Request, observer Observer, stop func(error)) *Dispatch {
	d := &Dispatch{Request: request, agent: a, observer: observer, stop: stop, private: []string{request.Session.ID}}
	d.stderr.limit = stderrLimit
	d.stdout = lines{each: d.take, overflow: func() {
		stop(fmt.Errorf("it printed a line longer than the limit of %d MiB", events.MaxOutputLine>>20))
	}}
	d.driver = a.newDriver(d)
	return d
}

// Prepare says how to start the program, which it may first ask for facts that involve no model.
// scratch is a private directory that must last as long as the dispatch.
func (d *Dispatch) Prepare(ctx context.Context, program Program, scratch string) (Invocation, error) {
	if !d.agent.usersOwn && strings.HasPrefix(d.Route.Model, "-") {
		return Invocation{}, fmt.Errorf("the model %q would be read as a flag; name another", d.Route.Model)
	}
	if !d.agent.usersOwn && strings.HasPrefix(d.Session.ID, "-") {
		d.startAfresh("its id would be read as a flag")
	}
	d.program = program
	invocation, err := d.driver.invoke(ctx, scratch)
	invocation.Stdout, invocation.Stderr, invocation.Timeout = &d.stdout, &d.stderr, d.Timeout
	return invocation, err
}

// stopOnStderr ends the program if it prints a warning which means that the limits of the stage are not in force.
func (d *Dispatch) stopOnStderr(warning string) {
	d.stderr.written = func(text []byte) {
		if bytes.Contains(text, []byte(warning)) {
			d.stop(fmt.Errorf("it was stopped for saying %q, which would lift the limits of this stage", warning))
		}
	}
}

func (d *Dispatch) take(line []byte) {
	if len(bytes.TrimSpace(line)) > 0 && !d.driver.read(line) {
		d.addText(string(line))
	}
}

func (d *Dispatch) addText(text string) { d.emit(events.Entry{Kind: events.EntryText, Text: text}) }

func (d *Dispatch) addMessage(text string) {
	d.emit(events.Entry{Kind: events.EntryMessage, Text: text})
}

func (d *Dispatch) emit(entry events.Entry) {
	if d.observer.Entry == nil {
		return
	}
	for _, text := range []*string{&entry.Text, &entry.Tool, &entry.Command, &entry.Output} {
		*text = d.hideSessions(*text, plausibleID)
	}
	d.observer.Entry(entry)
}

// hideSessions replaces the session ids of at least that length.
func (d *Dispatch) hideSessions(text string, length int) string {
	for _, id := range d.private {
		if len(id) >= length && !strings.ContainsAny(id, `"\`) {
			text = strings.ReplaceAll(text, id, "[session]")
		}
	}
	return text
}

func (d *Dispatch) callBegan(id string, entry events.Entry) {
	d.calls = append(d.calls, openCall{id, entry})
	if d.observer.Calling != nil {
		entry.Command = d.hideSessions(entry.Command, plausibleID)
		d.observer.Calling(entry.Call())
	}
}

// callEnded returns the call as it began.
func (d *Dispatch) callEnded(id string) (events.Entry, bool) {
	at := slices.IndexFunc(d.calls, func(c openCall) bool { return c.id == id })
	if at < 0 {
		return events.Entry{}, false
	}
	entry := d.calls[at].Entry
	d.calls = slices.Delete(d.calls, at, at+1)
	return entry, true
}

// setSession takes the id that the stream gives.
func (d *Dispatch) setSession(id string) {
	if id == "" || id == d.sessionID {
		return
	}
	if !slices.Contains(d.private, id) {
		d.private = append(d.private, id)
	}
	d.sessionID = id
	// A command provider may give each turn an id of its own.
	if !d.agent.usersOwn && d.Session.ID != "" && id != d.Session.ID {
		d.startAfresh(d.agent.Name + " started a new one instead")
	}
}

func (d *Dispatch) startAfresh(why string) {
	d.Session = Session{}
	d.addText("The earlier session was not continued: " + why + ".")
}

func (d *Dispatch) setUsage(u events.Usage) {
	d.usage = plausible(u)
	if d.observer.Usage != nil {
		d.observer.Usage(d.usage)
	}
}
