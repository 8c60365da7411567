package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/engine/internal/supply/witness"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// addedSince reports whether Git made this worktree after a time, as a linked one or as a clone.
func (w *Workspace) addedSince(began time.Time) bool {
	since := began.Add(-owner.FileClockLag)
	if w.git.Own == w.git.Common {
		_, born := fsutil.Birth(w.git.Own) // A copy of a clone is new too, and Git's log has only whole seconds.
		return w.git.Own != "" && (born == 0 || born > since.UnixNano()) && w.git.ClonedAt().Unix() >= since.Unix()
	}
	info, err := os.Stat(filepath.Join(w.git.Own, "commondir"))
	return err == nil && info.ModTime().After(since)
}

// beginLate stands in for the first hook of a call that brings its turn to this worktree only as it ends, and is given
// the hook of that end. If the call added the worktree, the turn begins on what Git checked out, and the rest is the call's.
// If it may have changed one that was there, that is a gap.
func (s *Session) beginLate(ctx context.Context, hook agent.Hook, opening turnlog.Note, began time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, captureTime)
	defer cancel()
	if err := s.lockWorktree(ctx); err != nil {
		return err
	}
	last := s.shared.Tree
	if _, open := turnlog.Current(s.Dir); open || last.IsZero() && !s.workspace.addedSince(began) {
		return nil
	}
	now, err := s.capture(ctx)
	if err = errors.Join(err, s.prepareFolder()); err != nil {
		return err
	}
	var sight witness.Sight
	if last.IsZero() {
		if sight, err = s.asCheckedOut(ctx, now, began); err != nil || sight.Tree.IsZero() {
			return err
		}
		last = sight.Tree
	}
	hook.Kind, hook.At = agent.HookCallBegan, began
	note := turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
	// A stash that was popped here has left no trace, and a person's draft would pass for the call's work.
	stashes := slices.ContainsFunc(shell.Commands(hook.Call.Command), func(command shell.Command) bool { return slices.Contains(command.Git(), "stash") })
	if !sight.Tree.IsZero() && !stashes {
		note.Tree, note.Checkout = sight.Tree, sight.Git.Checkout
		if err := errors.Join(s.store.Commit(), s.remember(s.files, sight)); err != nil {
			return err
		}
	} else {
		look := witness.Witness{Root: s.workspace.Root, Store: s.store.Pack()}
		if written, err := look.WrittenSince(s.ifStored(last), now.tree, began); err != nil || !written {
			return err
		}
		note.Gap = "a call changed files here before it was known to work here"
	}
	note.TranscriptPath = hook.TranscriptPath
	s.place(&note)
	_, err = s.add(ctx, note, opening, events.Digest{})
	return err
}

// asCheckedOut works out the capture that would have been taken as the worktree was added. It is zero if that is not known.
func (s *Session) asCheckedOut(ctx context.Context, now capture, began time.Time) (sight witness.Sight, err error) {
	root := s.workspace.Root
	sight = witness.Sight{At: began, Git: git.StateOf(ctx, root)}
	if sight.Git.Head, sight.Git.Merging, sight.Git.Picking = git.FirstHead(ctx, root), "", ""; sight.Git.Head == "" {
		return witness.Sight{}, nil
	}
	selection := run.OwnSelection(s.firstEvent(now.settings))
	sight.Tree, err = git.AsCheckedOut(ctx, root, sight.Git.Head, s.store.Pack(), now.tree, func(path string) bool {
		left, err := selection.WouldLeaveOut(s.store.Pack(), now.tree, path)
		return left || err != nil
	})
	return sight, err
}
