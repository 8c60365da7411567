package steps

import (
	"context"

	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// TakeHooks lets the recorder take notes, of which assemble makes steps, starting from a tree. Call it before the first.
func (r *Recorder) TakeHooks(assemble func(events.Digest, []turnlog.Note) ([]events.Step, error)) {
	r.assemble = assemble
}

// Hook adds what a hook reported, and returns once the tree is captured.
func (r *Recorder) Hook(note turnlog.Note) error { return r.await(request{note: &note}) }

// addNote makes steps as soon as no call is open. A call that reports no end stays open until its turn does.
func (r *Recorder) addNote(note turnlog.Note, captured bool) {
	if captured && !note.Call.ReadOnly {
		note.Tree = r.last
	}
	r.group = append(r.group, note)
	switch id := note.Call.ID; note.Kind {
	case turnlog.Began:
		r.open[id]++
	case turnlog.Ended:
		if r.open[id]--; r.open[id] <= 0 {
			delete(r.open, id)
		}
	case turnlog.Prompt, turnlog.Stopped, turnlog.Interrupted:
		clear(r.open)
	}
	if len(r.open) == 0 {
		r.endGroup()
	}
}

func (r *Recorder) endGroup() {
	steps, err := r.assemble(r.stepped, r.group)
	if r.group = nil; err != nil {
		r.noteTrouble(err)
	}
	for _, step := range steps {
		r.add(step)
	}
}

// endLastGroup ends the calls that are still open when the agent has gone.
func (r *Recorder) endLastGroup(ctx context.Context) {
	if len(r.group) > 0 {
		r.addNote(turnlog.Note{Kind: turnlog.Interrupted}, r.look(ctx) == nil)
	}
}
