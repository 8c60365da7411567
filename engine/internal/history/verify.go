package history

import (
	"context"
	"sync"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/caller"
	"github.com/autocode/autocode/engine/internal/evidence"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// Verify checks every payload and all evidence, folds the controller, and returns the status at which
// the events end. It runs nothing. A recording must end where its run did; a saved run may still be under way.
func (h *History) Verify(ctx context.Context, observer caller.Observer) (Status, error) {
	// The audit runs beside the listing of payloads and never ahead of it, so it walks no tree that may be past a limit.
	counted := make(chan struct{}, len(h.events))
	auditing, stop := context.WithCancel(ctx)
	defer stop()
	var control *controller.Controller
	var err error
	var auditor sync.WaitGroup
	auditor.Go(func() {
		control, err = h.Audit(h.store, func() error {
			<-counted
			return auditing.Err()
		})
	})
	damage := h.verifyPayloads(ctx, observer, counted)
	if damage != nil {
		stop()
	}
	close(counted)
	auditor.Wait()
	if damage != nil {
		return "", damage
	}
	if err == nil && !h.IsRun() {
		err = control.End()
	}
	if err != nil {
		return "", NameDifferences(h.store, err)
	}
	standing, err := h.standing(control)
	return standing.Status, err
}

// Audit folds the controller, and holds each event against its evidence once ready has returned nil.
func (h *History) Audit(store source.Store, ready func() error) (*controller.Controller, error) {
	return Fold(h.events, func(event events.Event, state controller.State, request controller.Request) error {
		if err := ready(); err != nil {
			return err
		}
		return evidence.Verify(store, state, request, event.Data)
	})
}

// VerifyPayloads validates every tree and hashes all that the events name. Once it has passed, it does not look again.
func (h *History) VerifyPayloads(ctx context.Context, observer caller.Observer) error {
	return h.verifyPayloads(ctx, observer, nil)
}

func (h *History) verifyPayloads(ctx context.Context, observer caller.Observer, counted chan<- struct{}) error {
	if h.verified {
		return nil
	}
	payloads, err := h.payloads(ctx, h.store, counted)
	if err != nil {
		return err
	}
	var size int64
	for _, payload := range payloads {
		size += payload.Ref.Size
	}
	observer.Working("verifying")(len(payloads), size)
	err = VerifyAll(ctx, h.store, payloads)
	h.verified = err == nil
	return err
}

// VerifyAll hashes payloads, and refuses with the place of the first that is lost.
func VerifyAll(ctx context.Context, store Store, payloads []Payload) error {
	lost, err := store.Verify(ctx, RefsOf(payloads))
	if err != nil || len(lost) == 0 {
		return err
	}
	return RefuseLost(Only(payloads, lost))
}
