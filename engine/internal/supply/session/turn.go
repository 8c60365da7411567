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
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

const (
	// captureTime bounds a hook's wait for the worktree and its capture, well within the timeout that the agent gives a hook.
	captureTime = 20 * time.Second
	// quickTurns is the length up to which a session's journal is written while its agent waits. That takes longer as it grows.
	quickTurns = 16
	// endFile, in a session's folder, remembers a [turnEnd].
	endFile = "last-end"
)

// turnEnd is what is known of the latest turn that has ended.
type turnEnd struct {
	Turn int
	// Hook is the digest of the hook that ended it.
	Hook events.Digest
	// Offset is how much of the agent's transcript file had been written by then.
	TranscriptPath string
	Offset         int64
	// Until is the time up to which the agent's replies have been counted.
	Until       time.Time
	Interrupted bool
}

func (s *Session) lastEnd() (last turnEnd) {
	sealed.Load(filepath.Join(s.Dir, endFile), &last)
	return last
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// record adds what one hook reports to the session. If the turn has only now come to this worktree, it begins with the opening.
func (s *Session) record(ctx context.Context, hook agent.Hook, opening turnlog.Note) error {
	log, open := turnlog.Current(s.Dir)
	switch hook.Kind {
	case agent.HookPrompt, agent.HookNotice:
	case agent.HookSaid:
		if open {
			return log.Append(turnlog.NoteOf(hook, s.workspace.Root, s.secrets()))
		}
		hook.Kind = agent.HookTurnEnded // It came after the stop.
	case agent.HookCallBegan, agent.HookCallEnded:
		hook.Complete(s.agent, 0)
		if open && s.needsNoCapture(hook) {
			note := turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
			if note.Kind == turnlog.Began { // What it reads on another branch must not travel with this one.
				note.Checkout = git.StateOf(ctx, s.workspace.Root).Checkout
			}
			return log.Append(note)
		}
	default:
		if open {
			s.complete(&hook, log.First())
		} else if !s.repliedAgain(&hook) {
			return nil
		}
	}
	// A call may have replaced the folder or its .git, and so the ids. An open turn goes on even if they cannot be saved.
	if err := s.workspace.prepare(); err != nil && !open {
		return err
	}
	// Whatever keeps the tree from being captured, the hook's own news is still noted.
	limited, cancel := context.WithTimeout(ctx, captureTime)
	defer cancel()
	missed := s.lockWorktree(limited)
	if err := s.prepareFolder(); err != nil { // This comes after the lock, which `prune` holds while it removes a session.
		return err
	}
	var note turnlog.Note
	before := s.latest().Tree
	if missed == nil {
		note, missed = s.observe(limited, hook)
	} else {
		note = s.withGap(turnlog.NoteOf(hook, s.workspace.Root, s.secrets()), missed)
	}
	if errors.Is(missed, context.DeadlineExceeded) {
		missed = fmt.Errorf("the capture took longer than %s, and the next hook goes on with it", captureTime)
	}
	note.TranscriptPath, note.Bookmark = hook.TranscriptPath, hook.Bookmark()
	turned, err := s.add(ctx, note, opening, before)
	err = errors.Join(missed, err, s.unlockWorktree())
	if s.settleLater = turned && s.lastEnd().Turn > quickTurns && !s.workspace.removed; !s.settleLater && (turned || !journal.IsRun(s.Dir)) {
		return errors.Join(err, s.Settle(ctx))
	}
	return err
}

// complete adds what the agent's transcript has gained in the turn that began with a note. Where the turn before was
// counted here too, that is all since then: a subagent may have worked on, or the conversation been compacted.
func (s *Session) complete(hook *agent.Hook, first turnlog.Note) {
	offset := first.Offset
	hook.Since = first.Transcript.Until
	if last := s.lastEnd(); hook.Since.IsZero() && !first.Joined && last.Turn > 0 && last.TranscriptPath == first.TranscriptPath {
		hook.Since, offset = last.Until, min(offset, last.Offset)
	}
	if hook.Since.After(first.At) { // The clock was set back.
		hook.Since = first.At
	}
	hook.Complete(s.agent, offset)
}

// repliedAgain reports whether a hook that ends a turn, when none is open, brings more of the agent's replies. That
// happens after another hook has refused its stop, and when a session ends with a subagent still at work.
func (s *Session) repliedAgain(hook *agent.Hook) bool {
	last := s.lastEnd()
	if hook.Kind == agent.HookInterrupted || hook.Kind == agent.HookSessionEnded && last.Interrupted || last.Turn == 0 || last.Hook == hook.Digest {
		return false
	}
	hook.Since = last.Until
	hook.Complete(s.agent, last.Offset)
	hook.Kind = agent.HookTurnEnded
	return hook.Answer != "" || len(hook.Transcript.Messages) > 0 || hook.Transcript.Usage.Tokens() > 0
}

// add puts a note in the right turn's log, and reports whether a turn began or ended. Before is the tree of the session's previous capture.
func (s *Session) add(ctx context.Context, note, opening turnlog.Note, before events.Digest) (turned bool, err error) {
	log, open := turnlog.Current(s.Dir)
	ends := note.Kind == turnlog.Stopped || note.Kind == turnlog.Interrupted
	if note.Kind == turnlog.Prompt {
		return s.addPrompt(ctx, note)
	} else if open && (note.Kind == turnlog.Began || note.Kind == turnlog.Stopped) {
		if log, turned, err = s.takeUpQueued(ctx, log, &note); err != nil {
			return turned, err
		}
	}
	s.track(&note)
	if !open {
		// A call that an interrupt killed can report its end after its turn's. That is news only if it changed more files.
		late := note.Kind == turnlog.Ended && opening.Kind == "" && !note.Call.ReadOnly && note.Call.Entry.Began.IsZero() && !before.IsZero() && note.Tree == before
		if late || ends && (note.Kind == turnlog.Interrupted || s.lastEnd().Hook == note.Hook) {
			return false, nil
		}
		if log, err = s.goOn(&note, opening, before); err != nil {
			return false, err
		}
	}
	if ends {
		s.forgetCalls()
		return true, errors.Join(s.endTurn(ctx, log, note), s.abandonQueued(ctx, note))
	}
	if err = log.Append(note); err == nil && note.Kind == turnlog.Ended {
		note.Evidence = note.Plain()
		_, turned, err = s.takeUpQueued(ctx, log, &note)
	}
	return turned || !open, err
}

// goOn begins a turn for a note that comes with no prompt: the turn has entered this worktree, or goes on after its end.
func (s *Session) goOn(note *turnlog.Note, first turnlog.Note, before events.Digest) (turnlog.Log, error) {
	if first.Continues = first.Kind == "" && !first.Joined; first.Continues {
		if last := s.lastEnd(); last.TranscriptPath == note.TranscriptPath {
			first.TranscriptPath, first.Offset = last.TranscriptPath, last.Offset
		}
	}
	if first.TranscriptPath == "" {
		first.TranscriptPath, first.Offset = note.TranscriptPath, sizeOf(note.TranscriptPath)
	}
	first.Kind, first.At, first.Order, first.Evidence, first.Text = turnlog.Prompt, note.At, note.Order, note.Plain(), s.secrets().Mask(first.Text)
	if note.Kind == turnlog.Ended && first.Continues && !before.IsZero() {
		first.Tree = before // The call may have made all that has changed since.
	} else {
		note.Evidence = note.Plain()
	}
	return s.beginTurn(first)
}

func (s *Session) addPrompt(ctx context.Context, prompt turnlog.Note) (turned bool, err error) {
	s.track(&prompt)
	if log, open := turnlog.Current(s.Dir); open {
		first := log.First()
		waiting, _ := s.queued()
		if repeated := !prompt.Hook.IsZero() && (waiting.Hook == prompt.Hook || first.Hook == prompt.Hook && log.IsNew()); repeated {
			if prompt.Since.IsZero() && len(prompt.Ignored) == 0 {
				return false, nil
			}
			return false, log.Append(prompt.AsSeen())
		} else if prompt.TurnID != "" && prompt.TurnID == first.TurnID {
			return s.queuePrompt(ctx, log, prompt)
		}
		last := s.unreportedEnd(log, prompt)
		// Work that nobody prompted, such as a subagent's in the background, has no stop of its own.
		if first.Text == "" && last.Transcript.InterruptedAt.IsZero() && !s.busy() {
			last.Kind = turnlog.Stopped
		}
		err = errors.Join(s.endTurn(ctx, log, last), s.abandonQueued(ctx, last))
	}
	s.forgetCalls()
	prompt.Evidence, prompt.Offset = prompt.Plain(), sizeOf(prompt.TranscriptPath)
	_, beginErr := s.beginTurn(prompt)
	return true, errors.Join(err, beginErr)
}

// unreportedEnd returns the note that ends a turn for which no hook did. It has another note's
// evidence, and what the agent's transcript says of the turn.
func (s *Session) unreportedEnd(log turnlog.Log, now turnlog.Note) turnlog.Note {
	first := log.First()
	hook := agent.Hook{Kind: agent.HookInterrupted, At: now.At, Session: s.id, TranscriptPath: first.TranscriptPath}
	s.complete(&hook, first)
	last := turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
	last.Evidence, last.Order = now.Evidence, now.Order
	return last
}

func (s *Session) beginTurn(first turnlog.Note) (turnlog.Log, error) {
	turn, err := s.nextTurn()
	if err != nil {
		return turnlog.Log{}, err
	}
	first.Head, first.Continues = first.Checkout.Head, first.Continues && turn > 1
	log, err := turnlog.Begin(s.Dir, turn, first)
	if err != nil || s.agent == events.ProviderAutoCode || first.Continues {
		return log, err
	}
	first.Bookmark.Session = s.id // A turn with no prompt has nothing else.
	return log, rundir.AddBookmark(s.Dir, turn, first.Bookmark)
}

func (s *Session) endTurn(ctx context.Context, log turnlog.Log, last turnlog.Note) error {
	first := log.First()
	if s.workspace.git.Own != "" && first.Gap == "" && last.Checkout.Head != first.Head {
		last.Commits, _ = git.CommitsSince(ctx, s.workspace.Root, first.Head, first.At) // A turn is worth keeping without them.
		known := s.secrets()
		for n, commit := range last.Commits {
			last.Commits[n].Subject = transcript.Label(known.Mask(commit.Subject))
		}
	}
	end := turnEnd{Turn: log.Turn, Hook: last.Hook, TranscriptPath: first.TranscriptPath, Offset: sizeOf(first.TranscriptPath)}
	end.Until, end.Interrupted = cmp.Or(last.Transcript.Until, first.Transcript.Until, s.lastEnd().Until), last.Kind == turnlog.Interrupted
	return errors.Join(log.Close(last), sealed.Save(filepath.Join(s.Dir, endFile), end))
}
