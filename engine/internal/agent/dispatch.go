package agent

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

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

// A logReader is a driver that also follows stderr, and then asks the program for what neither stream held.
type logReader interface {
	// readError takes a line, and reports whether the transcript has all that it needs of it.
	readError(line string) bool
	gather(ctx context.Context)
}

// Dispatch follows one stage that an agent serves. The caller starts the
// program as [Dispatch.Prepare] says, and then calls [Dispatch.Gather] and [Dispatch.Conclude].
type Dispatch struct {
	Request
	agent    Agent
	driver   driver
	observer Observer
	// program answers a driver's questions before and after the work.
	program Program
	scratch string
	began   time.Time
	// stop ends the program, and fails the dispatch with the error.
	stop func(error)

	sessionID string
	// sessionDir is set by a driver whose sessions are tied to a directory.
	sessionDir string
	// private lists every session id met.
	private []string
	usage   events.Usage
	// delegated is what subagents used, where the session's own totals leave that out.
	delegated events.Usage
	model     string
	// calls have begun and not ended.
	calls []openCall
	// lastError is the agent's latest word on what is wrong.
	lastError string
	// invalid is why the agent itself gave up on getting a report that fits the schema.
	invalid string
	// overBudget says that the agent stopped itself at the budget.
	overBudget bool

	// reading lets one line of either stream in at a time.
	reading     sync.Mutex
	stdout, log lines
	stderr      tail
}

type openCall struct {
	id string
	events.Entry
}

// Begin returns a dispatch of the agent. The dispatch calls stop when the program must be ended.
func (a Agent) Begin(request Request, observer Observer, stop func(error)) *Dispatch {
	d := &Dispatch{Request: request, agent: a, observer: observer, stop: stop, private: []string{request.Session.ID}}
	d.began = time.Now().Truncate(time.Millisecond) // The agents' own files are no more exact.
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
	d.program, d.scratch = program, scratch
	invocation, err := d.driver.invoke(ctx, scratch)
	invocation.Stdout, invocation.Stderr, invocation.Timeout = &d.stdout, &d.stderr, d.Timeout
	if reader, ok := d.driver.(logReader); ok {
		d.log = lines{overflow: d.stdout.overflow, each: func(line []byte) {
			d.reading.Lock()
			defer d.reading.Unlock()
			if !reader.readError(string(line)) {
				fmt.Fprintf(&d.stderr, "%s\n", line)
			}
		}}
		invocation.Stderr = &d.log
	}
	return invocation, err
}

// Gather asks the program, once it has ended, for what its streams left out.
func (d *Dispatch) Gather(ctx context.Context) {
	if reader, ok := d.driver.(logReader); ok && d.log.each != nil {
		d.log.flush()
		reader.gather(ctx)
	}
}

func (d *Dispatch) take(line []byte) {
	d.reading.Lock()
	defer d.reading.Unlock()
	if len(bytes.TrimSpace(line)) > 0 && !d.driver.read(line) {
		d.addText(string(line))
	}
}

// noteError takes the agent's word on what is wrong, which the person who waits should see too.
func (d *Dispatch) noteError(text string) {
	if text == "" || text == d.lastError {
		return
	}
	d.lastError = text
	d.addText(text)
	if d.observer.Calling != nil {
		d.observer.Calling(events.Entry{Command: d.hideSessions(text, plausibleID)}.Call())
	}
}

// keepToBudget is for a point at which the agent is about to spend more. One that has finished keeps its report.
func (d *Dispatch) keepToBudget() {
	if d.Budget > 0 && d.usage.CostUSD >= d.Budget {
		d.stop(errBudget)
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
