package debug

import (
	"context"
	"fmt"

	"github.com/autocode/autocode/engine/internal/history"
	"github.com/autocode/autocode/engine/internal/live"
	"github.com/autocode/autocode/engine/internal/replay"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/events"
)

// Fork creates a run that replays the launch's history up to a dispatch or a tool step, and is to go on live from there.
func Fork(ctx context.Context, launch replay.Launch, before string) (*run.Run, error) {
	h := launch.Original
	point, err := h.Locate(before)
	if err != nil {
		return nil, err
	}
	if point.Dispatch == "" {
		return nil, fmt.Errorf("a fork starts before a dispatch such as build#2, and event %d is %s", point.Seq, h.Events()[point.Seq-1].Data.Type())
	}
	started := h.StartOf(point)
	control, mismatch := history.Fold(h.Events()[:started-1], nil)
	fork := &events.ForkPoint{Before: string(point.Dispatch), Shared: started - 1, Source: control.State().Source}
	needed := fork.Shared
	if point.Tool > 0 {
		fork.Before, fork.Source = point.String(), h.Before(point).Source
		needed = started + 1 // The dispatch's end names its steps.
	}
	// A mismatch before the fork is for the replay to report. Otherwise, find out now that the agents are here.
	if mismatch == nil {
		if _, err := live.ChangedRoles(control.State(), launch.Roles, launch.Host); err != nil {
			return nil, err
		}
	}
	// A crashed or refused run cannot be exported whole, but the part that a fork needs can.
	if h.IsRun() && h.Exportable() != nil {
		launch.Part = h.Until(needed)
	}
	launch.Origin = events.Origin{Kind: events.OriginFork, Fork: fork}
	return launch.Start(ctx)
}

// GoLive hands a fork that has reached its point to the live supplier. Each part can be repeated after a crash.
func GoLive(r *run.Run, supplier *live.Supplier) error {
	roles, err := live.ChangedRoles(r.State(), r.Followed().Fork.Roles, r.Host)
	if err != nil {
		return err
	}
	if err := supplier.Reroute(roles); err != nil {
		return err
	}
	return r.StopFollowing()
}
