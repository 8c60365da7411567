package history

import (
	"context"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// Verify checks every payload and all evidence, folds the controller, and returns the status at which
// the events end. It runs nothing. A recording must end where its run did; a saved run may still be under way.
func (h *History) Verify(ctx context.Context, observer caller.Observer) (Status, error) {
	v := newVerifier(ctx, h.store, observer)
	v.add(h.events)
	control, err := v.finish(h.pending, !h.IsRun())
	if err != nil {
		return "", err
	}
	h.verified = true
	standing, err := h.standing(control)
	return standing.Status, err
}

// Verified describes a history that is whole.
type Verified struct {
	Events int
	// Digest is as [History.Digest] gives it.
	Digest events.Digest
	// Status is the one at which the events end.
	Status Status
}

// VerifyRecording is [Open] and [History.Verify] for a recording, of whose events it keeps few in memory.
func VerifyRecording(ctx context.Context, path string, observer caller.Observer) (found Verified, err error) {
	if path, err = fsutil.Absolute(path); err != nil {
		return found, err
	}
	var v *verifier
	var first []events.Event
	recording, err := journal.ScanRecording(path, func(pack *journal.Pack, some []events.Event) {
		if found.Events == 0 && checkBeginning(some) == nil {
			v, first = newVerifier(ctx, pack, observer), []events.Event{some[0]}
		}
		if found.Events += len(some); v != nil {
			v.add(some)
		}
	})
	if err == nil {
		defer recording.Close()
		err = checkBeginning(first)
	}
	if err != nil {
		v.abandon()
		return found, err
	}
	control, err := v.finish(nil, true)
	if err != nil {
		return found, err
	}
	return Verified{found.Events, recording.Digest(), StandingOf(first, control, nil).Status}, nil
}

// Audit folds the controller, and holds each event against its evidence.
func (h *History) Audit(ctx context.Context, store source.Payloads) error {
	return audit(ctx, store, controller.New(), h.events)
}

// VerifyPayloads validates every tree and hashes all that the events name. Once it has passed, it does not look again.
func (h *History) VerifyPayloads(ctx context.Context, observer caller.Observer) error {
	if h.verified {
		return nil
	}
	p := newPayloadCheck(h.store, observer)
	err := p.add(ctx, h.events)
	if err == nil {
		err = p.finish(ctx, h.pending)
	}
	h.verified = err == nil
	return err
}

// VerifyAll hashes payloads, and refuses with the place of the first that is lost.
func VerifyAll(ctx context.Context, store Verifiable, payloads []Payload) error {
	lost, err := store.Verify(ctx, RefsOf(payloads))
	if err != nil || len(lost) == 0 {
		return err
	}
	return RefuseLost(Only(payloads, lost))
}
