package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/witness"
	"github.com/autocode/autocode/engine/internal/tree/git"
)

// addedSince reports whether this is a linked worktree that Git made after a time.
func (w *Workspace) addedSince(began time.Time) bool {
	const clockLag = 20 * time.Millisecond
	info, err := os.Stat(filepath.Join(w.git.Own, "commondir"))
	return err == nil && !began.IsZero() && w.git.Own != w.git.Common && info.ModTime().After(began.Add(-clockLag))
}

// beginOnCheckout stands in for the first hook of a call that added this worktree, and is given the hook of its end.
// The turn begins on the files as Git checked them out, so that what the call did next is its own.
func (s *Session) beginOnCheckout(ctx context.Context, hook agent.Hook, opening turnlog.Note, began time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, captureTime)
	defer cancel()
	root := s.workspace.Root
	// A stash that it popped here has left no trace, and a person's draft would pass for its work.
	stashes := slices.ContainsFunc(shell.Commands(hook.Call.Command), func(command shell.Command) bool { return slices.Contains(command.Git(), "stash") })
	sight := witness.Sight{At: began, Git: git.StateOf(ctx, root)}
	if sight.Git.Head, sight.Git.Merging, sight.Git.Picking = git.FirstHead(ctx, root), "", ""; stashes || sight.Git.Head == "" {
		return nil
	}
	if err := s.lockWorktree(ctx); err != nil {
		return err
	}
	now, err := s.capture(ctx)
	if _, open := turnlog.Current(s.Dir); err != nil || open {
		return err
	}
	selection := run.OwnSelection(s.firstEvent(now.settings))
	sight.Tree, err = git.AsCheckedOut(ctx, root, sight.Git.Head, s.store.Pack(), now.tree, func(path string) bool {
		left, err := selection.WouldLeaveOut(s.store.Pack(), now.tree, path)
		return left || err != nil
	})
	if err != nil {
		return err
	}
	if err := errors.Join(s.store.Commit(), s.prepareFolder(), s.remember(s.files, sight)); err != nil {
		return err
	}
	hook.Kind, hook.At = agent.HookCallBegan, began
	note := turnlog.NoteOf(hook, root, s.secrets())
	note.Tree, note.Checkout, note.TranscriptPath = sight.Tree, sight.Git.Checkout, hook.TranscriptPath
	s.place(&note)
	_, err = s.add(ctx, note, opening, sight.Tree)
	return err
}
