package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// An Editor keeps hooks waiting while AutoCode itself changes a worktree's files, and records
// each such change as a session with one turn. It writes none of those files itself.
type Editor struct {
	// own has no folder until Begin.
	own *Session
	// files and now are those of the latest Capture.
	files *worktree.Worktree
	now   capture
	// busy holds the logs of the sessions here that have an open call.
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
	return &Session{Dir: dir, workspace: e.own.workspace, agent: agent, store: e.own.store}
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
	if !open || !log.IsBusy() {
		return nil
	}
	e.busy = append(e.busy, log)
	before, presumedOver := s.latest().Tree, log.BusySince().Add(callLife)
	var shared activity
	if sealed.Load(filepath.Join(s.workspace.folder(), callsFile), &shared); time.Now().After(presumedOver) && shared.Tree != before {
		return nil // Others have worked here since that call was left open.
	}
	now, err := s.capture(ctx)
	if err != nil {
		return err
	}
	note := turnlog.Note{Kind: turnlog.Claim, At: time.Now().UTC(), Tree: now.tree, NotCaptured: now.notCaptured}
	e.own.shareChanges(note)
	note.Owners = s.editedAfter(cmp.Or(s.unreportedEnd(log, now.tree).Transcript.InterruptedAt, presumedOver), before, now.tree)
	return log.Append(note)
}

// Store is the repository's.
func (e *Editor) Store() *journal.Pack { return e.own.store.Pack() }

// Capture stores the files as they are now. What the run or session in the folder like has kept out stays out,
// and what it has kept in stays in. That folder may be empty.
func (e *Editor) Capture(ctx context.Context, like string) (events.Digest, error) {
	files, pinned, err := e.own.openFiles()
	if err != nil {
		return events.Digest{}, err
	}
	if e.files = files; like != "" {
		files.KeepOut(rundir.Ignored(like))
		pinned = e.own.ifStored(e.sessionIn(like).latest().Tree)
	}
	e.now, err = e.own.captureWith(ctx, files, pinned)
	return e.now.tree, err
}

// Begin records, durably, that a command is about to turn the captured files, which are the tree before, into
// the tree after. It returns the session's folder. Its turn stays open until End.
func (e *Editor) Begin(ctx context.Context, command string, operation events.Operation, before, after events.Digest) (dir string, err error) {
	s := e.sessionIn(e.own.workspace.Session(events.ProviderAutoCode, rand.Text()).Dir)
	if err := errors.Join(s.store.Commit(), s.prepareFolder()); err != nil {
		return "", err
	}
	if err := s.remember(e.files, before); err != nil {
		return "", err
	}
	first := turnlog.Note{Kind: turnlog.Prompt, At: time.Now().UTC(), Text: command, Tree: before, Operation: operation, NotCaptured: e.now.notCaptured}
	log, err := s.beginTurn(ctx, first, "")
	call := turnlog.Call{ID: "1", Entry: events.Entry{Kind: events.EntryTool, Tool: string(operation.Kind), Command: operation.Target}}
	if err == nil {
		err = log.Append(turnlog.Note{Kind: turnlog.Began, At: first.At, Call: call, Tree: before})
	}
	if err == nil {
		err = log.Append(turnlog.Note{Kind: turnlog.Ended, At: first.At, Call: call, Tree: after})
	}
	if err != nil {
		return "", errors.Join(err, rundir.RemoveRun(s.Dir))
	}
	return s.Dir, s.Settle(ctx)
}

// Announce keeps the agents that are at work here from taking the blame for changes that lead to a tree.
func (e *Editor) Announce(changes []source.Change, after events.Digest) (err error) {
	claim := turnlog.Note{Kind: turnlog.Claim, At: time.Now().UTC()}
	for _, change := range changes {
		claim.Owners = append(claim.Owners, turnlog.Owner{Path: []byte(change.Path), Ref: change.New.Ref})
	}
	for _, log := range e.busy {
		err = errors.Join(err, log.Append(turnlog.Note{Kind: turnlog.Takeover, At: claim.At}), log.Append(claim))
	}
	e.own.shareTree(after)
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
func (e *Editor) Close() (err error) {
	if e.files != nil {
		err = e.files.Close()
	}
	return errors.Join(err, e.own.Close())
}
