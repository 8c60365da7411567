package live

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
)

// treeChanged labels a step that only a look at the files has found.
const treeChanged = "(the tree changed)"

// A recorder captures the tree inside a dispatch, and keeps a note of each capture in the dispatch's log.
//
// Captures run beside the agent and never hold it up, so only a mark or a hook, whose
// caller waits, is exact. Calls that the stream reports during one capture share the next.
type recorder struct {
	// capture adds to the first of some notes what a capture finds now. Keep makes a note outlive a crash.
	capture func(ctx context.Context, first *request, running []turnlog.Call) error
	keep    func(turnlog.Note)

	mutex    sync.Mutex
	waiting  []request
	streamed int
	closed   bool
	// hooked is set once a hook has reported a call. The agent's stream would only tell of each again.
	hooked     bool
	wake, done chan struct{}

	// Only the goroutine touches these until done is closed.
	notes []turnlog.Note
	// running holds the hooked calls of the agent's present turn that may still write.
	running []turnlog.Call
	// prompted says that the agent has hooks, so that a change with no call running is not its own.
	prompted bool
	trouble  error
}

type request struct {
	turnlog.Note
	// edited is the call that a hook reported, unmasked.
	edited agent.Call
	// taken receives the outcome, if the caller waits for it.
	taken chan error
}

// start begins with a first note. If every is not zero, a tree that has changed is also captured that often. The caller owes a stop.
func (r *recorder) start(ctx context.Context, first turnlog.Note, every time.Duration) {
	r.notes, r.wake, r.done = []turnlog.Note{first}, make(chan struct{}, 1), make(chan struct{})
	go r.serve(ctx, every)
}

// stream adds a step for a tool call that the agent's stream says has ended, and returns at once.
func (r *recorder) stream(label string) {
	r.enqueue(request{Note: turnlog.Note{Kind: turnlog.Mark, Text: label, Inexact: true}})
}

// await adds a mark or a hook, and returns once the tree is captured.
func (r *recorder) await(next request) error {
	if next.taken = make(chan error, 1); !r.enqueue(next) {
		return nil
	}
	return <-next.taken
}

func (r *recorder) enqueue(next request) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed || r.hooked && next.taken == nil {
		return false
	}
	if r.hooked = r.hooked || next.Call.ID != ""; next.taken == nil {
		r.streamed++
		next.Streamed = r.streamed
	}
	r.waiting = append(r.waiting, next)
	select {
	case r.wake <- struct{}{}:
	default:
	}
	return true
}

// stop returns the notes, and the first thing that kept a tree from being captured.
func (r *recorder) stop() ([]turnlog.Note, error) {
	r.mutex.Lock()
	r.closed = true
	close(r.wake)
	r.mutex.Unlock()
	<-r.done
	return r.notes, r.trouble
}

func (r *recorder) serve(ctx context.Context, every time.Duration) {
	defer close(r.done)
	var tick <-chan time.Time
	for {
		if every > 0 {
			tick = time.After(every)
		}
		select {
		case _, open := <-r.wake:
			if !open {
				r.look(ctx, true)
				return
			}
			r.mutex.Lock()
			batch := r.waiting
			r.waiting = nil
			r.mutex.Unlock()
			r.take(ctx, batch)
		case <-tick:
			r.look(ctx, false)
		}
	}
}

// look captures what has changed since the last note. Without hooks that is a step of its own, unless it is the
// last and an ordinary change, which the dispatch's end shows anyway.
func (r *recorder) look(ctx context.Context, last bool) {
	next := request{Note: turnlog.Note{Kind: turnlog.Seen}}
	_ = r.observe(ctx, &next) // Nobody waits for it, and the trouble is kept.
	special := !next.ByGit.IsZero() || len(next.Ignored) > 0
	if !r.prompted && (special || !last && !next.Since.IsZero()) {
		next.Kind, next.Text, next.Inexact = turnlog.Mark, treeChanged, true
	}
	if last || special || !next.Since.IsZero() {
		r.add(next.Note)
	}
}

func (r *recorder) take(ctx context.Context, batch []request) {
	var shared turnlog.Evidence
	for _, each := range batch {
		var err error
		if each.taken == nil && !shared.Tree.IsZero() {
			each.Tree, each.At = shared.Tree, time.Now().UTC()
		} else if !each.Call.ReadOnly {
			err = r.observe(ctx, &each)
			shared = each.Evidence
		}
		if r.add(each.Note); each.taken != nil {
			each.taken <- err
		}
	}
}

func (r *recorder) observe(ctx context.Context, next *request) error {
	next.At = cmp.Or(next.At, time.Now().UTC())
	// The agent itself stands for the calls that no hook reports.
	err := r.capture(ctx, next, append(slices.Clip(r.running), next.Call))
	if err != nil {
		next.Evidence, r.trouble = turnlog.Evidence{Gap: err.Error()}, cmp.Or(r.trouble, err)
	}
	return err
}

func (r *recorder) add(note turnlog.Note) {
	switch note.Kind {
	case turnlog.Began:
		r.prompted, r.running = true, append(r.running, note.Call)
	case turnlog.Ended:
		r.running = slices.DeleteFunc(r.running, func(call turnlog.Call) bool { return call.ID == note.Call.ID && note.Call.Background == "" })
	case turnlog.Prompt, turnlog.Stopped, turnlog.Interrupted:
		r.prompted, r.running = true, nil
	}
	note.Order = r.notes[len(r.notes)-1].Order.Next(note.At)
	r.notes = append(r.notes, note)
	r.keep(note)
}
