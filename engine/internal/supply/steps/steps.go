package steps

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

const (
	// maxSteps keeps the list below the limit of a document, however its labels are escaped.
	maxSteps = 40_000
)

// Recorder collects the steps of one dispatch.
type Recorder struct {
	capture func(context.Context) (events.Digest, error)
	keep    func(events.Step)
	// assemble makes steps of notes, starting from a tree.
	assemble func(events.Digest, []turnlog.Note) ([]events.Step, error)

	mutex   sync.Mutex
	waiting []request
	calls   int
	closed  bool
	// hooked is set once a hook has reported a call. The agent's stream would only tell of each again.
	hooked bool
	wake   chan struct{}
	done   chan struct{}

	// Only the goroutine touches these until done is closed.
	// last is the latest capture, and stepped the tree of the latest step.
	last, stepped events.Digest
	steps         []events.Step
	trouble       error
	// group holds the hooks' notes while a call is open, since only its end shows what is whose.
	group []turnlog.Note
	open  map[string]int
}

type request struct {
	label string
	call  int
	// note is set for a hook.
	note *turnlog.Note
	// taken is set for a mark or a hook, and receives the outcome.
	taken chan error
}

// Start begins to record from a tree. If every is not zero, a tree that has changed is
// also captured that often. Each step goes to keep as it is taken. The caller owes a Stop.
func Start(ctx context.Context, from events.Digest, every time.Duration, capture func(context.Context) (events.Digest, error), keep func(events.Step)) *Recorder {
	r := &Recorder{capture: capture, keep: keep, last: from, stepped: from, open: map[string]int{}, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go r.serve(ctx, every)
	return r
}

// Note adds a step for a tool call that has ended, and returns at once.
func (r *Recorder) Note(label string) { r.enqueue(request{label: label}) }

// Mark adds a step, and returns once the tree is captured.
func (r *Recorder) Mark(label string) error { return r.await(request{label: label}) }

func (r *Recorder) await(next request) error {
	if next.taken = make(chan error, 1); !r.enqueue(next) {
		return nil
	}
	return <-next.taken
}

func (r *Recorder) enqueue(next request) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed || r.hooked && next.taken == nil {
		return false
	}
	r.hooked = r.hooked || next.note != nil && next.note.Call.ID != ""
	if next.taken == nil {
		r.calls++
		next.call = r.calls
	}
	r.waiting = append(r.waiting, next)
	select {
	case r.wake <- struct{}{}:
	default:
	}
	return true
}

// Stop returns the steps, and the first thing that kept one from being captured.
// Such a step repeats the tree before it, so the numbering still follows the calls.
func (r *Recorder) Stop() ([]events.Step, error) {
	r.mutex.Lock()
	r.closed = true
	close(r.wake)
	r.mutex.Unlock()
	<-r.done
	return r.steps, r.trouble
}

func (r *Recorder) serve(ctx context.Context, every time.Duration) {
	defer close(r.done)
	var tick <-chan time.Time
	for {
		if every > 0 {
			tick = time.After(every)
		}
		select {
		case _, open := <-r.wake:
			if !open {
				r.endLastGroup(ctx)
				return
			}
			r.mutex.Lock()
			batch := r.waiting
			r.waiting = nil
			r.mutex.Unlock()
			r.take(ctx, batch)
		case <-tick:
			// The timer never takes a change from an open call.
			if len(r.group) == 0 && r.look(ctx) == nil && r.last != r.stepped {
				r.add(events.Step{Source: r.last, Label: "(the tree changed)"})
			}
		}
	}
}

func (r *Recorder) take(ctx context.Context, batch []request) {
	if len(batch) == 0 {
		return
	}
	var err error
	if slices.ContainsFunc(batch, func(each request) bool { return each.note == nil || !each.note.Call.ReadOnly }) {
		err = r.look(ctx)
	}
	for _, each := range batch {
		switch {
		case each.note != nil:
			r.addNote(*each.note, err == nil)
		case len(r.group) > 0:
			r.addNote(turnlog.Note{Kind: turnlog.Mark, Text: each.label}, err == nil)
		default:
			r.add(events.Step{Source: r.last, Label: each.label, Call: each.call, Exact: each.taken != nil && err == nil})
		}
		if each.taken != nil {
			each.taken <- err
		}
	}
}

func (r *Recorder) look(ctx context.Context) error {
	tree, err := r.capture(ctx)
	if err != nil {
		r.noteTrouble(err)
		return err
	}
	r.last = tree
	return nil
}

func (r *Recorder) add(step events.Step) {
	if len(r.steps) == maxSteps {
		r.noteTrouble(fmt.Errorf("a dispatch keeps at most %d steps", maxSteps))
		return
	}
	r.steps, r.stepped = append(r.steps, step), step.Source
	r.keep(step)
}

func (r *Recorder) noteTrouble(trouble error) {
	if r.trouble == nil {
		r.trouble = trouble
	}
}
