package run

import (
	"context"
	"fmt"
	"time"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// Advance journals one event of the supplier for each of the controller's requests, until there is none.
func (r *Run) Advance(ctx context.Context, supplier history.Supplier) error {
	if err := r.Claim(); err != nil {
		return err
	}
	return history.Advance(ctx, r, supplier)
}

// Accept lets the controller consume an event, and then appends it. The caller has claimed the run.
func (r *Run) Accept(data events.Data) error {
	event, err := r.accept(data)
	if err != nil {
		// The controller may have consumed an event that is not in the journal, so it starts again from there.
		r.control, _ = history.Fold(r.Events(), nil)
		return err
	}
	if _, ends := event.Activity(); ends {
		turnlog.Drop(r.Dir, r.State().Dispatches)
	}
	if observe := r.Host.Observer.Event; observe != nil {
		observe(event, r.State())
	}
	return nil
}

func (r *Run) accept(data events.Data) (events.Event, error) {
	// The controller gets the event as a later reader will decode it, so that both reach the same state.
	now := time.Now()
	if r.Clock != nil {
		now = r.Clock()
	}
	stored, err := events.VersionOf(r.Events()).New(1, events.Digest{}, now, data)
	if err != nil {
		return stored, fmt.Errorf("journal %s: %w", data.Type(), err)
	}
	if err := r.control.Apply(stored.Data); err != nil {
		return stored, err
	}
	if err := r.keepIntact(); err != nil {
		return stored, err
	}
	if stored, err = r.journal.Append(now, data); err != nil {
		return stored, fmt.Errorf("journal %s: %w", data.Type(), err)
	}
	return stored, nil
}

// Admit returns the refusal that a recorded event would meet, from the controller or for its evidence.
// That was made under the recording's own first event, whose set-up may differ from this run's.
func (r *Run) Admit(recorded *events.RunCreated, data events.Data) error {
	state := r.State()
	state.Created = recorded
	return history.Admit(r.Pack(), r.control, state, data)
}

// End returns a refusal if a recording may not end here.
func (r *Run) End() error { return r.control.End() }
