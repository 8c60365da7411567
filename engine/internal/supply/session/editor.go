package session

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/witness"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// An Editor keeps hooks waiting while AutoCode itself changes a worktree's files, and records
// each such change as a session with one turn. It writes none of those files itself.
type Editor struct {
	// own has no folder until Begin.
	own *Session
	// now is the latest Capture.
	now capture
	// busy holds the logs of the sessions here that have an active call.
	busy []turnlog.Log
}

// Edit locks the worktree, and brings its sessions up to date with the files. It works where recording is off, too.
func (w *Workspace) Edit(ctx context.Context) (*Editor, error) {
	e := &Editor{own: &Session{workspace: w, agent: events.ProviderAutoCode}}
	waiting, cancel := context.WithTimeout(ctx, 2*captureTime)
	defer cancel()
	err := w.prepare()
	if err == nil {
		err = e.own.lockWorktree(waiting)
	}
	if err == nil {
		err = e.own.openStore()
	}
	for _, dir := range w.Sessions() {
		if err == nil && w.Holds(dir) {
			err = e.catchUp(ctx, dir)
		}
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// sessionIn returns a session of this worktree that shares the editor's store, and so must not be closed.
func (e *Editor) sessionIn(dir string) *Session {
	agent, _, _ := strings.Cut(filepath.Base(dir), "-")
	return &Session{Dir: dir, workspace: e.own.workspace, agent: agent, store: e.own.store, shared: e.own.shared}
}

// catchUp gives an open call what it has changed so far. No hook reports an interrupt, and that is when people undo.
func (e *Editor) catchUp(ctx context.Context, dir string) error {
	s := e.sessionIn(dir)
	if s.agent == events.ProviderAutoCode {
		if !journal.IsRun(dir) || rundir.NeverBegan(dir) { // It was killed before it could write any file.
			return rundir.RemoveRun(dir)
		}
		return nil
	}
	log, open := turnlog.Current(dir)
	if !open || len(s.running()) == 0 && !leftRunningByEarlierRelease(log) {
		return nil
	}
	e.busy = append(e.busy, log)
	defer s.closeFiles() //nolint:errcheck // They were only read.
	note, err := s.observe(ctx, agent.Hook{Kind: agent.HookInterrupted})
	if note.Tree.IsZero() {
		return err
	}
	seen := note.AsSeen()
	seen.Transcript.InterruptedAt, e.own.shared.Order = s.unreportedEnd(log, note).Transcript.InterruptedAt, note.Order
	return log.Append(seen)
}

// leftRunningByEarlierRelease reports whether a log of format 2, whose calls are not in the worktree's activity, has one with no end.
func leftRunningByEarlierRelease(log turnlog.Log) bool {
	running := map[string]bool{}
	for note := range log.Notes() {
		if note.Kind == turnlog.Began && note.Order == 0 {
			running[note.Call.ID] = true
		} else if note.Kind == turnlog.Ended {
			delete(running, note.Call.ID)
		}
	}
	return len(running) > 0
}

// Caller returns the name of the session whose agent is running this very command, or "" if a person is.
func (e *Editor) Caller(subcommand string) (name string) {
	const patience = 10 * time.Minute
	for _, each := range e.own.shared.Calls {
		entry := each.Call.Entry
		runsUs := func(command shell.Command) bool {
			at := slices.Index(command.Args, subcommand)
			return at > 0 && slices.ContainsFunc(command.Args[:at], func(word string) bool {
				return path.Base(word) == "autocode" || path.Base(word) == filepath.Base(os.Args[0]) || word == shell.Unknown
			})
		}
		if entry.Tool == "" && entry.Ended.IsZero() && !each.Passed && time.Since(entry.Began) < patience && slices.ContainsFunc(shell.Commands(entry.Command), runsUs) {
			name = each.Session
		}
	}
	return name
}

// Keeper has the worktree's safety copies and permissions.
func (e *Editor) Keeper() safety.Keeper { return e.own.workspace.Keeper() }

// Store is the repository's.
func (e *Editor) Store() *journal.Pack { return e.own.store.Pack() }

// Capture stores the files as they are now. What the run or session in the folder like has kept out stays out,
// and what it has kept in stays in. That folder may be empty.
func (e *Editor) Capture(ctx context.Context, like string) (_ events.Digest, err error) {
	if e.now, err = e.own.captureLike(ctx, like); err == nil {
		err = e.keepIgnored(ctx)
	}
	return e.now.tree, err
}

// keepIgnored takes ignored files as they are now, so that no agent is blamed for what has become of them.
func (e *Editor) keepIgnored(ctx context.Context) error {
	_, err := witness.Keep(ctx, e.Keeper(), e.own.files, e.Store(), e.now.tree, keepOptions(e.now.settings))
	return err
}

// Change is what a command is about to do to the captured files.
type Change struct {
	// Command is what a person would type.
	Command       string
	Operation     events.Operation
	Before, After events.Digest
	Ignored       []safety.Change
}

// NewSession returns the folder in which a change will be recorded.
func (e *Editor) NewSession() (dir string, err error) {
	s := e.sessionIn(e.own.workspace.Session(events.ProviderAutoCode, rand.Text()).Dir)
	return s.Dir, s.prepareFolder()
}

// Begin records a change, durably, in a new session's folder. Its turn stays open until End.
func (e *Editor) Begin(ctx context.Context, dir string, change Change) error {
	s := e.sessionIn(dir)
	s.secretFiles = e.own.secretFiles
	if err := errors.Join(s.store.Commit(), s.remember(e.own.files, witness.Sight{Tree: change.Before})); err != nil {
		return err
	}
	first := turnlog.Note{Kind: turnlog.Prompt, At: time.Now().UTC(), Text: change.Command, Operation: change.Operation}
	e.own.place(&first)
	first.Evidence = turnlog.Evidence{Tree: change.Before, NotCaptured: run.NotCaptured(e.own.files), Checkout: git.StateOf(ctx, s.workspace.Root).Checkout}
	log, err := s.beginTurn(first)
	call := turnlog.Call{ID: "1", Entry: events.Entry{Kind: events.EntryTool, Tool: string(change.Operation.Kind), Command: change.Operation.Target}}
	if err == nil {
		err = errors.Join(
			log.Append(turnlog.Note{Kind: turnlog.Began, At: first.At, Order: first.Order, Call: call, Evidence: turnlog.Evidence{Tree: change.Before}}),
			log.Append(turnlog.Note{Kind: turnlog.Ended, At: first.At, Order: first.Order, Call: call, Evidence: turnlog.Evidence{Tree: change.After, Ignored: change.Ignored}}),
			log.Sync(),
		)
	}
	if err != nil {
		return errors.Join(err, rundir.RemoveRun(s.Dir))
	}
	_, err = s.journalLogs(ctx)
	return err
}

// Announce keeps the agents that are at work here from taking the blame for changes that lead to a tree.
func (e *Editor) Announce(changes []source.Change, after events.Digest) (err error) {
	claim := turnlog.Note{Kind: turnlog.Claim, At: time.Now().UTC()}
	for _, change := range changes {
		claim.Owners = append(claim.Owners, turnlog.Owner{Path: fsutil.Path(change.Path), Ref: change.New.Ref})
	}
	for _, log := range e.busy {
		err = errors.Join(err, log.Append(turnlog.Note{Kind: turnlog.Takeover, At: claim.At}), log.Append(claim))
	}
	e.own.shared.Tree = after
	return errors.Join(err, e.own.store.Commit())
}

// End closes the open turn of AutoCode's own session in dir, as [turnlog.Stopped] or [turnlog.Interrupted].
func (e *Editor) End(ctx context.Context, dir string, how turnlog.Kind) error {
	if log, open := turnlog.Current(dir); open {
		if err := log.Close(turnlog.Note{Kind: how, At: time.Now().UTC()}); err != nil {
			return err
		}
	}
	return e.sessionIn(dir).Settle(ctx)
}

// Close lets the hooks go on.
func (e *Editor) Close() error { return e.own.Close() }

// WroteIgnored keeps the agents that are at work here from taking the blame for the ignored files that were just written.
func (e *Editor) WroteIgnored(ctx context.Context) error {
	_, err := e.Capture(ctx, "")
	return err
}
