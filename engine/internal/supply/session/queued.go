package session

import (
	"context"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
)

// queuedFile, in a session's folder, holds a prompt that was typed while the agent worked. The model sees it
// only after the running calls have ended, so its turn begins then, and no call is split between two turns.
const queuedFile = "queued"

func (s *Session) queued() (prompt turnlog.Note, waiting bool) {
	sealed.Load(filepath.Join(s.Dir, queuedFile), &prompt)
	return prompt, prompt.Kind == turnlog.Prompt
}

// queuePrompt takes a prompt that belongs to the agent's turn under way, and reports whether its own turn began at once.
func (s *Session) queuePrompt(ctx context.Context, log turnlog.Log, prompt turnlog.Note) (turned bool, err error) {
	if earlier, waiting := s.queued(); waiting {
		prompt.Text = turnlog.JoinPrompts(earlier.Text, prompt.Text)
	}
	prompt.TranscriptPath = log.First().TranscriptPath
	if err := sealed.Save(filepath.Join(s.Dir, queuedFile), prompt); err != nil {
		return false, err
	}
	_, turned, err = s.takeUpQueued(ctx, log, prompt)
	return turned, err
}

// takeUpQueued begins the turn of a queued prompt if it is due at this note, and returns the log that is then current.
// A new call or a stop shows that the agent has gone on, even if an earlier call never reported its end.
func (s *Session) takeUpQueued(ctx context.Context, log turnlog.Log, now turnlog.Note) (current turnlog.Log, turned bool, err error) {
	prompt, waiting := s.queued()
	if !waiting || now.Kind != turnlog.Began && now.Kind != turnlog.Stopped && log.IsBusy() {
		return log, false, nil
	}
	last := turnlog.Note{At: now.At, Tree: now.Tree}
	if now.Kind != turnlog.Stopped { // A stop brings all that was said, which must count only once.
		last = s.unreportedEnd(log, now.Tree)
	}
	last.Kind = turnlog.Stopped
	if err := s.endTurn(ctx, log, last, s.secrets()); err != nil {
		return log, false, err
	}
	current, err = s.beginQueued(ctx, prompt, last)
	return current, true, err
}

// abandonQueued gives a prompt that was still waiting at an interrupt an empty turn, so that it is not lost.
func (s *Session) abandonQueued(ctx context.Context, last turnlog.Note) error {
	prompt, waiting := s.queued()
	if !waiting {
		return nil
	}
	log, err := s.beginQueued(ctx, prompt, last)
	if err != nil {
		return err
	}
	return log.Close(turnlog.Note{Kind: turnlog.Interrupted, At: last.At, Tree: last.Tree})
}

// beginQueued begins a prompt's turn where the note last ended the one before.
func (s *Session) beginQueued(ctx context.Context, prompt, last turnlog.Note) (turnlog.Log, error) {
	prompt.At, prompt.Tree = last.At, last.Tree
	log, err := s.beginTurn(ctx, prompt, prompt.TranscriptPath)
	if err != nil {
		return log, err
	}
	return log, os.Remove(filepath.Join(s.Dir, queuedFile))
}
