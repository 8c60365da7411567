package debug

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/live"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tools/rewind"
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
	if launch.Message != "" {
		if err := live.CheckText("message", launch.Message); err != nil {
			return nil, err
		}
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
	var roles map[events.Role]events.Setting
	if mismatch == nil {
		if roles, err = live.ChangedRoles(control.State(), launch.Roles, launch.Host); err != nil {
			return nil, err
		}
	}
	// A crashed or refused run cannot be exported whole, but the part that a fork needs can.
	if h.IsRun() && h.Exportable() != nil {
		launch.Part = h.Until(needed)
	}
	launch.Origin = events.Origin{Kind: events.OriginFork, Fork: fork}
	forked, err := start(ctx, launch)
	if err != nil || mismatch != nil || h.Created().Workflow != events.WorkflowSession {
		return forked, err
	}
	if err := continueConversation(ctx, forked, h, point.Dispatch, roles[events.RoleBuilder].Provider); err != nil {
		return nil, errors.Join(err, forked.Close())
	}
	return forked, nil
}

// movedPreface keeps an agent out of the user's own files, whose paths its conversation is full of.
const movedPreface = "The project has moved. Work only in the current folder, and use no path of the old one from the conversation so far.\n\n"

// continueConversation gives the fork of a session the conversation that came before a turn.
func continueConversation(ctx context.Context, forked *run.Run, h *history.History, turn events.DispatchID, provider string) error {
	point, err := rewind.Before(ctx, h, turn)
	if err != nil {
		return err
	}
	id, note := point.Fork(ctx, provider, forked.Workspace, forked.Host)
	forked.Facts.Opening = rundir.Opening{Dispatch: turn, Session: id, Original: point.Original(), Provider: provider}
	if id != "" {
		forked.Facts.Opening.Preface = movedPreface
	} else if note != "" {
		forked.Facts.Opening.Preface = note + "\n" + movedPreface
	}
	return forked.SaveFacts()
}

// start creates the fork's run, in a new workspace unless the launch names one.
func start(ctx context.Context, launch replay.Launch) (*run.Run, error) {
	if launch.Into != "" {
		return launch.Start(ctx)
	}
	workspace, err := newWorkspace(launch.Host)
	if err != nil {
		return nil, err
	}
	launch.Into = filepath.Join(rundir.RunsDir(workspace), "fork")
	forked, err := launch.Start(ctx)
	if err != nil {
		_ = os.Remove(workspace) // It is empty, and the first error is the one to tell.
	}
	return forked, err
}

// newWorkspace makes an empty folder for a fork, where it is in nobody's way.
func newWorkspace(host caller.Host) (string, error) {
	state, err := host.StateDir()
	if err != nil {
		return "", fmt.Errorf("%w; or say where the fork goes, with --into", err)
	}
	forks := filepath.Join(state, "forks")
	if err := os.MkdirAll(forks, 0o700); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		workspace := filepath.Join(forks, strconv.Itoa(n))
		if err := os.Mkdir(workspace, 0o777); !errors.Is(err, fs.ErrExist) {
			return workspace, err
		}
	}
}

// GoLive hands a fork that has reached its point to the live supplier. Each part can be repeated after a crash.
func GoLive(ctx context.Context, r *run.Run, supplier *live.Supplier) error {
	roles, err := live.ChangedRoles(r.State(), r.Followed().Fork.Roles, r.Host)
	if err != nil {
		return err
	}
	if err := supplier.Reroute(roles); err != nil {
		return err
	}
	fork := r.Facts.Fork
	instructed := slices.ContainsFunc(r.Events()[fork.Shared:], func(event events.Event) bool { return event.Data.Type() == events.TypeDecisionMade })
	if fork.Message != "" && !instructed {
		if err := supplier.Instruct(ctx, fork.Message); err != nil {
			return err
		}
	}
	return r.StopFollowing()
}
