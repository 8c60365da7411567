package history

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A verifier takes a history's events in order, and lets go of each once it has been through both
// halves of the work. The audit runs beside the check of payloads and never ahead of it, so it walks
// no tree that may be past a limit. The caller owes a finish or an abandon.
type verifier struct {
	ctx      context.Context
	stop     context.CancelFunc
	payloads *payloadCheck
	damage   error

	// listed leads to the auditor, who owns control and mismatch until it is done.
	listed   chan []events.Event
	auditor  sync.WaitGroup
	control  *controller.Controller
	mismatch error
}

func newVerifier(ctx context.Context, store Verifiable, observer caller.Observer) *verifier {
	v := &verifier{payloads: newPayloadCheck(store, observer), listed: make(chan []events.Event, 16), control: controller.New()}
	v.ctx, v.stop = context.WithCancel(ctx)
	v.auditor.Go(func() {
		for some := range v.listed {
			if v.mismatch == nil {
				v.mismatch = audit(v.ctx, store, v.control, some)
			}
		}
	})
	return v
}

func audit(ctx context.Context, store source.Payloads, control *controller.Controller, history []events.Event) error {
	return feed(control, history, func(event events.Event, state controller.State, request controller.Request) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return evidence.Verify(store, state, request, event.Data)
	})
}

func (v *verifier) add(history []events.Event) {
	for some := range slices.Chunk(history, 256) {
		if v.damage == nil {
			v.damage = v.payloads.add(v.ctx, some)
		}
		if v.damage == nil {
			v.listed <- some
		}
	}
}

// finish reports damage before any mismatch. Ended says that the history must stop where a run can.
func (v *verifier) finish(pending []events.Step, ended bool) (*controller.Controller, error) {
	if v.damage == nil {
		v.damage = v.payloads.finish(v.ctx, pending)
	}
	if v.damage != nil {
		v.abandon()
		return nil, v.damage
	}
	defer v.stop()
	close(v.listed)
	if v.auditor.Wait(); v.mismatch == nil && ended {
		v.mismatch = v.control.End()
	}
	return v.control, NameDifferences(v.payloads.store, v.mismatch)
}

// abandon does nothing on nil.
func (v *verifier) abandon() {
	if v != nil {
		v.stop()
		close(v.listed)
		v.auditor.Wait()
	}
}

// A payloadCheck lists what events name, and hashes it whenever much has gathered.
type payloadCheck struct {
	store    Verifiable
	listing  *Listing
	lost     []Payload
	progress func(int, int64)
	count    int
	size     int64
}

func newPayloadCheck(store Verifiable, observer caller.Observer) *payloadCheck {
	return &payloadCheck{store: store, listing: NewListing(store), progress: observer.Working("verifying")}
}

func (p *payloadCheck) add(ctx context.Context, history []events.Event) error {
	// Fewer at a time would have more blocks of the pack expanded twice.
	const enough = 16 << 10
	for _, event := range history {
		err := errors.Join(p.listing.next(event), ctx.Err())
		if err == nil && len(p.listing.Payloads) >= enough {
			err = p.hash(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *payloadCheck) hash(ctx context.Context) error {
	payloads := p.listing.Payloads
	for _, payload := range payloads {
		p.count, p.size = p.count+1, p.size+payload.Ref.Size
	}
	p.progress(p.count, p.size)
	lost, err := p.store.Verify(ctx, RefsOf(payloads))
	p.lost, p.listing.Payloads = append(p.lost, Only(payloads, lost)...), payloads[:0]
	return err
}

func (p *payloadCheck) finish(ctx context.Context, pending []events.Step) error {
	err := p.listing.AddSteps(pending)
	if err == nil {
		err = p.hash(ctx)
	}
	if err == nil && len(p.lost) > 0 {
		return RefuseLost(p.lost)
	}
	return err
}
