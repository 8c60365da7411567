package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// Settle journals all that the session's logs hold. If another process is writing the journal it
// leaves that to a later call, and until then readers find those turns in the logs.
func (s *Session) Settle(ctx context.Context) error {
	wrote, err := s.journalLogs(ctx)
	if wrote && err == nil {
		_, err = Summarize(ctx, s.Dir, true) // So that `log` finds it ready.
	}
	return err
}

// journalLogs is [Session.Settle] without the summary. It reports whether the session has a journal, and it could be written.
func (s *Session) journalLogs(ctx context.Context) (wrote bool, err error) {
	lock, err := dirlock.Acquire(filepath.Join(s.Dir, turnlog.Folder))
	if errors.Is(err, dirlock.ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	r, err := s.settle(ctx, lock)
	if r == nil {
		return false, errors.Join(err, lock.Close())
	}
	return true, errors.Join(err, r.Close())
}

// settle returns the session's run, which then owns the lock. That is nil while the first turn may yet capture its first tree.
func (s *Session) settle(ctx context.Context, lock *dirlock.Lock) (r *run.Run, err error) {
	turns := turnlog.Read(s.Dir)
	if err := s.openStore(); err != nil {
		return nil, err
	}
	place := run.Draft{Host: s.workspace.host, Dir: s.Dir, Workspace: s.workspace.Root, Store: s.store, Lock: lock}
	if journal.IsRun(s.Dir) && !rundir.NeverBegan(s.Dir) {
		r, err = run.OpenIn(place)
	} else {
		r, err = s.create(ctx, place, turns)
	}
	if r == nil {
		return nil, err
	}
	return r, s.journalTurns(ctx, r, turns)
}

// journalTurns gives the run the events of turns that were read under its lock, and deletes the logs of those that are over.
func (s *Session) journalTurns(ctx context.Context, r *run.Run, turns []turnlog.Turn) error {
	supplier := &turnlog.Supplier{Turns: turns, Store: r.Pack(), State: r.State, Keep: r.SaveLocalSteps}
	r.Clock = func() time.Time { return supplier.At }
	err := r.Advance(ctx, supplier)
	r.Clock = nil
	turnlog.Drop(s.Dir, r.State().Dispatches)
	return err
}

// firstEvent is a session's run.created, as far as it follows from the configuration.
func (s *Session) firstEvent(settings config.Sessions) *events.RunCreated {
	version := events.Newest()
	created := &events.RunCreated{
		Format: version.Format, Rules: version.Rules, Origin: events.Origin{Kind: events.OriginLive}, Workdir: ".",
		Workflow: events.WorkflowSession, Roles: map[events.Role]events.Setting{}, Policy: settings.Policy, System: caller.System,
	}
	for _, role := range events.Roles() {
		created.Roles[role] = events.Setting{Route: events.Route{Provider: s.agent}}
	}
	return created
}

func (s *Session) create(ctx context.Context, draft run.Draft, turns []turnlog.Turn) (*run.Run, error) {
	if len(turns) == 0 {
		return nil, nil
	}
	settings, settingsErr := s.workspace.settings()
	if settingsErr != nil { // The hook has reported that.
		settings = config.DefaultSessions()
	}
	var err error
	created := s.firstEvent(settings)
	created.Brief, _ = turns[0].Start()
	for _, turn := range turns {
		_, tree := turn.Start()
		created.Source = cmp.Or(created.Source, tree)
	}
	// With no capture of its own, the session begins on the worktree's last or else on no files, so that its gap can be seen.
	if created.Source.IsZero() {
		if !turns[0].Closed && settingsErr == nil {
			return nil, nil
		}
		if created.Source, err = source.Graft(s.store.Pack(), s.ifStored(s.workspace.activity().Tree), nil); err != nil {
			return nil, err
		}
	}
	known := s.secrets()
	for _, name := range s.latest().LeftOut {
		created.LeftOut = append(created.LeftOut, known.Mask(name))
	}
	if s.workspace.git.Own != "" {
		created.Git = s.baseline(ctx, turns[0].First().Head)
	}
	if created.Dependencies, err = checks.NoteDependencies(s.workspace.Root, s.store.Pack(), ".", created.Source, draft.Host.Environ(), known); err != nil {
		return nil, err
	}
	// A hook that was killed before the first event may have left the files of an empty journal.
	if err := journal.Discard(s.Dir); err != nil {
		return nil, err
	}
	draft.Facts, draft.Created = rundir.NewFacts(), created
	return run.Create(draft)
}

// baseline does without Git where it can, since a session must begin even in a repository that Git refuses to read.
func (s *Session) baseline(ctx context.Context, head events.CommitID) *events.Baseline {
	format := events.ObjectFormatSHA1
	if len(head) == hex.EncodedLen(sha256.Size) {
		format = events.ObjectFormatSHA256
	} else if head == "" {
		asked, _ := git.ObjectFormat(ctx, s.workspace.Root) // The capture has reported any trouble with Git.
		format = cmp.Or(asked, format)
	}
	return &events.Baseline{Head: head, ObjectFormat: format}
}
