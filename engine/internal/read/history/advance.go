package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/events"
)

// Supplier is where a run's events come from.
type Supplier interface {
	// Supply returns the event that answers the request, or nil if it has none, as when a person must decide.
	// An event that comes with an error is accepted, and the run then stops with that error.
	Supply(ctx context.Context, request controller.Request) (events.Data, error)
}

// Consumer is a controller with a place for the events that it accepts: a journal, or a [Draft].
type Consumer interface {
	Next() controller.Request
	State() controller.State
	Accept(events.Data) error
}

// Advance is the one loop that applies events. It takes one from the supplier for each of the controller's requests, until there is none.
func Advance(ctx context.Context, run Consumer, supplier Supplier) error {
	for {
		request := run.Next()
		if request.Kind == controller.Refused {
			return run.State().Refusal
		}
		data, err := supplier.Supply(ctx, request)
		if data == nil {
			return err
		}
		if err := errors.Join(err, run.Accept(data)); err != nil {
			return err
		}
	}
}

// Draft is a run that goes on in memory only.
type Draft struct {
	*controller.Controller
	// Events holds the earlier events, and those that were accepted since.
	Events []events.Event
	// Clock gives the time of each.
	Clock func() time.Time
}

// NewDraft goes on from some events, which it leaves as they are.
func NewDraft(earlier []events.Event) (*Draft, error) {
	control, err := Fold(earlier, nil)
	return &Draft{control, slices.Clip(earlier), time.Now}, err
}

// Accept lets the controller consume an event as a reader would decode it, and then adds it.
func (d *Draft) Accept(data events.Data) error {
	seq, previous := len(d.Events)+1, events.Digest{}
	if seq > 1 {
		previous = d.Events[seq-2].Hash()
	}
	event, err := events.VersionOf(d.Events).New(seq, previous, d.Clock(), data)
	if err == nil {
		err = d.Apply(event.Data)
	}
	if err == nil {
		d.Events = append(d.Events, event)
	}
	return err
}
