package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/supply/steps"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// captureTime bounds a hook's wait for the worktree and its capture, well within the timeout that the agent gives a hook.
const captureTime = 20 * time.Second

// quickTrim is the size of a store that can be compacted while an agent waits.
const quickTrim = 128 << 20

// Hook records what the named agent reports, where recording is on. It never fails: what goes wrong is added to
// the log of troubles. It returns the workspace if that has a history which is due for [Workspace.Trim] and too large to trim here.
func Hook(ctx context.Context, name string, payload []byte, host caller.Host) (toTrim string) {
	var s *Session
	var err error
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
		if s != nil {
			err = errors.Join(err, s.Close())
		}
		if err != nil {
			logTrouble(host, name, s, err)
		}
	}()
	hook, err := agent.ReadHook(name, payload)
	if err != nil || hook.Kind == agent.HookOther {
		return ""
	}
	var delivered bool
	if delivered, err = steps.SendHook(ctx, host.Getenv(steps.SocketVariable), name, payload); delivered || err != nil {
		return ""
	}
	if s, err = find(name, hook, host); s == nil {
		return ""
	}
	if err = errors.Join(s.Record(ctx, hook), s.Close()); hook.Kind != agent.HookPrompt && hook.Kind != agent.HookTurnEnded {
		return ""
	}
	s.workspace.noteFired(name)
	if over, size := s.workspace.overLimit(); over && size > quickTrim {
		return s.workspace.Root
	} else if over {
		err = errors.Join(err, s.workspace.Trim(ctx))
	}
	return ""
}

// Feed records what a hook would be given in this worktree, whether or not recording is on there.
func (w *Workspace) Feed(ctx context.Context, name string, payload []byte) error {
	hook, err := agent.ReadHook(name, payload)
	if err != nil || hook.Kind == agent.HookOther {
		return err
	}
	if err := w.prepare(); err != nil {
		return err
	}
	s := w.Session(name, hook.Session)
	return errors.Join(s.Record(ctx, hook), s.Close())
}

// find returns the session of a hook, or nil where recording is off. An agent that has gone into a
// submodule or another nested repository stays in the session that it has above.
func find(name string, hook agent.Hook, host caller.Host) (*Session, error) {
	dir, err := fsutil.ExistingFolder(hook.Dir)
	if err != nil {
		return nil, nil //nolint:nilerr // A folder that is gone is in no repository that is recorded.
	}
	var nearest *Workspace
	for inRepository := false; ; dir = filepath.Dir(dir) {
		w, err := At(dir, host)
		if err != nil {
			return nil, err
		}
		if w.Enabled() {
			if s := w.Session(name, hook.Session); w.id != "" && fsutil.Exists(s.Dir) {
				return s, nil
			} else if nearest == nil && !inRepository {
				nearest = w
			}
		}
		// Another worktree of the same repository has files of its own, even if it lies inside this one.
		if inRepository = inRepository || w.git.Own != ""; w.git.Own != w.git.Common || dir == filepath.Dir(dir) {
			break
		}
	}
	if nearest == nil {
		return nil, nil
	}
	if err := nearest.prepare(); err != nil {
		return nil, err
	}
	return nearest.Session(name, hook.Session), nil
}

// Record adds what one hook reports to the session.
func (s *Session) Record(ctx context.Context, hook agent.Hook) error {
	isCall := hook.Kind == agent.HookCallBegan || hook.Kind == agent.HookCallEnded
	log, open := turnlog.Current(s.Dir)
	switch {
	case isCall:
		if hook.Complete(s.agent, 0); open && hook.Call.ReadOnly {
			return log.Append(turnlog.NoteOf(hook, s.workspace.Root, s.secrets()))
		}
	case open && hook.Kind != agent.HookPrompt:
		hook.Complete(s.agent, log.First().Offset)
	case hook.Kind != agent.HookPrompt:
		return nil // The turn that this would end is over.
	}
	if !open {
		if err := s.workspace.prepare(); err != nil {
			return err
		}
	}
	// Whatever keeps the tree from being captured, the hook's own news is still noted.
	limited, cancel := context.WithTimeout(ctx, captureTime)
	defer cancel()
	var now capture
	missed := s.lockWorktree(limited)
	if err := s.prepareFolder(); err != nil { // This comes after the lock, which `prune` holds while it removes a session.
		return err
	}
	before := s.latest().Tree
	if missed == nil {
		now, missed = s.capture(limited)
	}
	if errors.Is(missed, context.DeadlineExceeded) {
		missed = fmt.Errorf("the capture took longer than %s, and the next hook goes on with it", captureTime)
	}
	turned, err := s.note(ctx, hook, before, now)
	if err = errors.Join(missed, err, s.unlockWorktree()); turned || !journal.IsRun(s.Dir) {
		return errors.Join(err, s.Settle(ctx))
	}
	return err
}

// note adds a hook and its capture to the right turn's log, and reports whether a turn began or ended.
// Before is the tree of the session's previous capture.
func (s *Session) note(ctx context.Context, hook agent.Hook, before events.Digest, now capture) (turned bool, err error) {
	known := s.secrets()
	note := turnlog.NoteOf(hook, s.workspace.Root, known)
	note.Tree, note.NotCaptured = now.tree, now.notCaptured
	log, open := turnlog.Current(s.Dir)
	if open && note.Kind == turnlog.Prompt && hook.Turn != "" && hook.Turn == log.First().TurnID {
		return s.queuePrompt(ctx, log, note)
	}
	s.shareChanges(note)
	if open && (note.Kind == turnlog.Began || note.Kind == turnlog.Stopped) {
		if log, turned, err = s.takeUpQueued(ctx, log, note); err != nil {
			return turned, err
		}
	}
	switch note.Kind {
	case turnlog.Prompt:
		if open {
			last := s.unreportedEnd(log, now.tree)
			// Work that nobody prompted, such as a subagent's in the background, has no stop of its own.
			if log.First().Text == "" && last.Transcript.InterruptedAt.IsZero() && !log.IsBusy() {
				last.Kind = turnlog.Stopped
			}
			last.Owners = s.editedAfter(last.Transcript.InterruptedAt, before, now.tree)
			err = errors.Join(s.endTurn(ctx, log, last, known), s.abandonQueued(ctx, note))
		}
		_, beginErr := s.beginTurn(ctx, note, hook.TranscriptPath)
		return true, errors.Join(err, beginErr)
	case turnlog.Stopped, turnlog.Interrupted:
		if open {
			note.Owners = s.editedAfter(note.Transcript.InterruptedAt, before, now.tree)
			err = errors.Join(s.endTurn(ctx, log, note, known), s.abandonQueued(ctx, note))
		}
		return true, err
	}
	// A call that an interrupt killed can report its end after its turn's. That is news only if it changed more files.
	if !open && note.Kind == turnlog.Ended && !hook.Call.ReadOnly && !before.IsZero() && now.tree == before {
		return false, nil
	}
	if !open { // The agent goes on with no prompt, as when another hook has refused its stop.
		first := turnlog.Note{Kind: turnlog.Prompt, At: note.At, Tree: now.tree}
		if note.Kind == turnlog.Ended {
			first.Tree = cmp.Or(before, now.tree)
		}
		if log, err = s.beginTurn(ctx, first, hook.TranscriptPath); err != nil {
			return false, err
		}
	}
	if err = log.Append(note); err == nil && note.Kind == turnlog.Ended {
		_, turned, err = s.takeUpQueued(ctx, log, note)
	}
	return turned || !open, err
}

// unreportedEnd returns the note that ends a turn for which no hook did, with what the agent's transcript says of it.
func (s *Session) unreportedEnd(log turnlog.Log, tree events.Digest) turnlog.Note {
	first := log.First()
	hook := agent.Hook{Kind: agent.HookInterrupted, Session: s.id, TranscriptPath: first.TranscriptPath}
	hook.Complete(s.agent, first.Offset)
	last := turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
	last.Tree = tree
	return last
}

func (s *Session) beginTurn(ctx context.Context, first turnlog.Note, agentsFile string) (turnlog.Log, error) {
	turn, err := s.nextTurn()
	if err != nil {
		return turnlog.Log{}, err
	}
	first.TranscriptPath = agentsFile
	if info, err := os.Stat(agentsFile); err == nil {
		first.Offset = info.Size()
	}
	if s.workspace.git.Own != "" {
		first.Head, _ = git.Head(ctx, s.workspace.Root) // A turn is worth keeping without its commits.
	}
	return turnlog.Begin(s.Dir, turn, first)
}

func (s *Session) endTurn(ctx context.Context, log turnlog.Log, last turnlog.Note, known *secret.Set) error {
	if first := log.First(); s.workspace.git.Own != "" {
		last.Commits, _ = git.CommitsSince(ctx, s.workspace.Root, first.Head, first.At) // A turn is worth keeping without them.
	}
	for n, commit := range last.Commits {
		last.Commits[n].Subject = transcript.Label(known.Mask(commit.Subject))
	}
	return log.Close(last)
}
