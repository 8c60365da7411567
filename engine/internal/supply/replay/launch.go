package replay

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Options say where and how to replay.
type Options struct {
	// Into is WORKSPACE/.autocode/runs/NAME, in a workspace that is absent or empty.
	Into string
	// RecordedChecks makes the replay a simulation, which runs nothing and proves nothing.
	RecordedChecks bool
	// FinalChecks takes every round but the last as it was recorded. The last alone is the proof of the final tree.
	FinalChecks bool
	// Expect, if set, is the only digest that the recording may have.
	Expect *events.Digest
	Supplies
	// Confirm, if set, is shown what will run, after the recording is verified and
	// before anything is created. Its error stops the replay. A simulation does not call it.
	Confirm func(Exposure) error
}

// Launch is a replay or a fork on its way to being a run.
type Launch struct {
	Original *history.History
	Host     caller.Host
	// Origin is the new run's, but for the recording's digest. It is set only for a fork.
	Origin events.Origin
	Options
	// Roles are the changes with which a fork goes on, and Message is its new instruction.
	Roles   []config.RoleChange
	Message string
	// Part, if set, is as much of a saved run as a fork needs, where the whole cannot be exported.
	Part *history.History
	// scratch is as in [run.Draft].
	scratch bool
}

// Start verifies the history and creates the run that follows it. A saved run is exported first.
func (l Launch) Start(ctx context.Context) (r *run.Run, err error) {
	err = l.withRecording(ctx, func(into string, recording *history.History) (err error) {
		r, err = l.start(ctx, into, recording)
		return err
	})
	return r, err
}

// withRecording checks the destination, and calls use with its full path and the history as a recording.
func (l Launch) withRecording(ctx context.Context, use func(into string, recording *history.History) error) error {
	into, err := checkDestination(l.Into, l.Original)
	if err != nil {
		return err
	} else if l.Original.Recording() != nil {
		return use(into, l.Original)
	}
	folder, err := replica.TempDir()
	if err != nil {
		return err
	}
	defer func() { _ = replica.RemoveAll(folder) }() // A leftover in the temporary folder must not fail the replay.
	recording, err := l.exported(ctx, filepath.Join(folder, "recording"))
	if err != nil {
		return err
	}
	defer recording.Close()
	return use(into, recording)
}

func (l Launch) start(ctx context.Context, into string, recording *history.History) (_ *run.Run, err error) {
	if l.RecordedChecks {
		l.Origin.Kind, l.Supplies = events.OriginRecorded, Supplies{} // Nothing runs, so nothing is needed.
	} else if l.Origin.Kind == "" {
		l.Origin.Kind = events.OriginFresh
	}
	if err := l.verify(ctx, recording); err != nil {
		return nil, err
	}
	created := *recording.Created()
	created.Origin = l.Origin
	created.Origin.Recording = recording.Digest().String()
	draft := run.Draft{Host: l.Host, Dir: into, Facts: rundir.NewFacts(), Created: &created, Recording: recording.Recording(), Scratch: l.scratch}
	draft.Facts.PassEnv, draft.Facts.OwnSetup, draft.Facts.FinalChecks = l.PassEnv, l.Setup != nil, l.FinalChecks
	if point := l.Origin.Fork; point != nil {
		draft.Facts.Fork = &rundir.Fork{Shared: point.Shared, Source: point.Source, Roles: l.Roles, Message: l.Message}
		created.Format = events.Newest().Format // A fork is a new run, though it keeps the rules of the events that it shares.
	}
	if draft.Facts.CopyIn, err = l.Apply(&created, recording); err != nil {
		return nil, err
	}
	if l.Origin.Kind != events.OriginRecorded {
		if draft.Facts.Sandbox, err = l.SandboxPolicy(l.Host, l.Original, recording); err != nil {
			return nil, err
		}
	}
	if err := l.confirm(recording); err != nil {
		return nil, err
	}
	return create(draft)
}

func create(draft run.Draft) (*run.Run, error) {
	claimed, err := claimDestination(draft.Dir)
	if err != nil {
		return nil, err
	}
	draft.Workspace, draft.Lock = claimed.workspace, claimed.lock
	if draft.Scratch {
		// With the run's own folder outside the files, a check may remove all that is untracked, as `git clean -fdx` does.
		draft.Workspace = filepath.Join(claimed.workspace, "files")
		if err := os.Mkdir(draft.Workspace, 0o777); err != nil {
			return nil, errors.Join(err, claimed.lock.Close())
		}
	}
	created, err := run.Create(draft)
	if err != nil {
		return nil, errors.Join(err, claimed.undo(), claimed.lock.Close())
	}
	return created, nil
}

func (l Launch) confirm(recording *history.History) (err error) {
	if l.Confirm == nil || l.Origin.Kind == events.OriginRecorded {
		return nil
	}
	exposure := l.For(l.Host, l.Original).Exposing(nil)
	if exposure.Commands, err = l.Commands(recording); err != nil {
		return err
	}
	if l.Origin.Fork != nil {
		if exposure.AgentSettings, err = recording.AgentSettings(l.Origin.Fork.Source); err != nil {
			return err
		}
	}
	return l.Confirm(exposure)
}

// exported writes a saved run as a recording, and opens that.
func (l Launch) exported(ctx context.Context, dir string) (*history.History, error) {
	saved := l.Part
	if saved == nil {
		saved = l.Original
		if err := saved.Exportable(); err != nil {
			return nil, err
		}
	}
	if _, err := write(ctx, saved, dir, l.Host.Observer, nil); err != nil {
		return nil, err
	}
	return history.Open(dir)
}

// verify makes every refusal that must come before anything is created.
func (l Launch) verify(ctx context.Context, recording *history.History) error {
	if expect := l.Expect; expect != nil && *expect != recording.Digest() {
		return refusal.New(refusal.Format, "This is not the recording that was expected.").
			Between(recording.Digest().String(), expect.String()).WithHint("Check the digest with whoever sent the recording.")
	}
	if unfit := history.Unportable(recording.Events()); unfit != nil {
		return unfit
	}
	if unfit := history.Unsimulable(recording.Events()); unfit != nil && l.Origin.Kind == events.OriginRecorded {
		return unfit
	}
	if err := recording.VerifyPayloads(ctx, l.Host.Observer); err != nil {
		return err
	}
	if err := history.Unprotected(recording.Store(), *recording.Created()); err != nil {
		return err
	}
	shared := recording.Events()
	if l.Origin.Fork != nil {
		shared = shared[:l.Origin.Fork.Shared]
	}
	control, err := history.Fold(shared, nil)
	if err == nil && l.Origin.Fork == nil {
		err = control.End()
	}
	// A mismatch is left for the replay to meet, with the workspace at the last good event.
	early := []refusal.Reason{refusal.Format, refusal.Incomplete, refusal.Unsupported}
	if refused := refusal.As(err); refused != nil && !slices.Contains(early, refused.Reason) {
		return nil
	}
	return err
}
