package session

import (
	"context"
	"errors"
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
		prompt.Text, prompt.Bookmark = turnlog.JoinPrompts(earlier.Text, prompt.Text), earlier.Bookmark
	}
	prompt.Bookmark.Queued = true
	seen := prompt.AsSeen()
	prompt.TranscriptPath, prompt.Evidence = log.First().TranscriptPath, prompt.Plain()
	if err := errors.Join(log.Append(seen), sealed.Save(filepath.Join(s.Dir, queuedFile), prompt)); err != nil {
		return false, err
	}
	_, turned, err = s.takeUpQueued(ctx, log, &prompt)
	return turned, err
}

// takeUpQueued begins the turn of a queued prompt if it is due at this note, and returns the log that is then current.
// A new call or a stop shows that the agent has gone on, even if an earlier call never reported its end.
// The turn that ends then takes the note's evidence.
func (s *Session) takeUpQueued(ctx context.Context, log turnlog.Log, now *turnlog.Note) (current turnlog.Log, turned bool, err error) {
	prompt, waiting := s.queued()
	if !waiting || now.Kind != turnlog.Began && now.Kind != turnlog.Stopped && s.busy() {
		return log, false, nil
	}
	last := now.AsSeen()
	if now.Kind != turnlog.Stopped { // The Stop hook already carries the transcript.
		last = s.unreportedEnd(log, *now)
	}
	last.Kind, now.Evidence = turnlog.Stopped, now.Plain()
	s.forgetCalls()
	if err := s.endTurn(ctx, log, last); err != nil {
		return log, false, err
	}
	if prompt.Offset = sizeOf(prompt.TranscriptPath); now.Kind == turnlog.Stopped {
		prompt.Offset = log.First().Offset
	}
	current, err = s.beginQueued(prompt, last)
	return current, true, err
}

// abandonQueued gives a prompt that was still waiting at an interrupt an empty turn, so that it is not lost.
func (s *Session) abandonQueued(ctx context.Context, last turnlog.Note) error {
	prompt, waiting := s.queued()
	if !waiting {
		return nil
	}
	log, err := s.beginQueued(prompt, last)
	if err != nil {
		return err
	}
	return s.endTurn(ctx, log, turnlog.Note{Kind: turnlog.Interrupted, At: last.At, Hook: last.Hook, Evidence: last.Plain()})
}

// beginQueued begins a prompt's turn where the note last ended the one before.
func (s *Session) beginQueued(prompt, last turnlog.Note) (turnlog.Log, error) {
	prompt.At, prompt.Order, prompt.Evidence = last.At, last.Order, last.Plain()
	log, err := s.beginTurn(prompt)
	if err != nil {
		return log, err
	}
	return log, os.Remove(filepath.Join(s.Dir, queuedFile))
}
