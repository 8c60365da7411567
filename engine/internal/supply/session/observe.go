package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/engine/internal/supply/witness"
	"github.com/autocode/autocode/engine/internal/tree/git"
)

// needsNoCapture reports whether a hook's call only reads. A .env that it names may be newer
// than the last capture, and it takes another to learn that its values are to be masked.
func (s *Session) needsNoCapture(hook agent.Hook) bool {
	return turnlog.BareCall(hook, s.workspace.Root).Facts().Kind == owner.Reads && len(namedSecretFiles(hook, "")) == 0
}

// observe captures the files, and returns a hook's note with all that the capture shows. Whatever keeps
// them from being captured is returned too, and is a gap in the note. The caller holds the worktree's lock.
func (s *Session) observe(ctx context.Context, hook agent.Hook) (turnlog.Note, error) {
	if s.workspace.removed { // That is no gap: the turn's work there is known, and belongs to its branch.
		note := turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
		note.Removed = true
		s.place(&note)
		return note, nil
	}
	last := s.latest()
	if note, enough := s.observeEdit(ctx, hook, last); enough {
		return note, nil
	}
	now, err := s.capture(ctx)
	note := turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
	if err != nil {
		return s.withGap(note, err), err
	}
	note.Tree, note.NotCaptured = now.tree, run.NotCaptured(s.files)
	sight, err := s.witness(ctx, hook, &note, last.Sight, now.began)
	if err != nil { // Without Git's part, a colleague's work would pass for the agent's.
		return s.withGap(note, err), err
	}
	options := keepOptions(now.settings)
	options.Large = note.Kind == turnlog.Prompt || note.Kind == turnlog.Began && witness.MayDestroy(note.Call, s.files.Omitted())
	note.Ignored, err = witness.Keep(ctx, s.workspace.Keeper(), s.files, s.store.Pack(), now.tree, options)
	s.place(&note)
	return note, errors.Join(err, s.remember(s.files, sight))
}

// observeEdit is [Session.observe] for a file tool, and reads only the paths that such tools have named. What someone
// else has changed is left for the next whole capture. That is not enough if anything more than an ordinary edit is going on.
func (s *Session) observeEdit(ctx context.Context, hook agent.Hook, last latest) (note turnlog.Note, enough bool) {
	paths := s.editedPaths(hook)
	if _, open := turnlog.Current(s.Dir); !open || len(paths) == 0 || last.Skipped || last.At.IsZero() || !git.StateOf(ctx, s.workspace.Root).Equal(last.Git) {
		return note, false
	}
	if _, err := s.openFiles(s.Dir); err != nil || s.ifStored(last.Tree).IsZero() {
		return note, false
	}
	tree, err := s.files.CapturePaths(ctx, last.Tree, paths)
	if err != nil || tree.IsZero() {
		return note, false
	}
	note = turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
	note.Tree, note.OnlyNamed = tree, true
	// The time stays that of the last whole capture, since the other paths can have changed at any moment after that.
	sight, err := s.witness(ctx, hook, &note, last.Sight, last.At)
	if err != nil || !sight.Git.Equal(last.Git) {
		return note, false
	}
	if last.Tree != tree {
		last.Sight = sight
		if sealed.Update(filepath.Join(s.Dir, latestFile), last) != nil {
			return note, false
		}
	}
	_ = s.files.SaveCache() // Without it, the next capture is only slower.
	s.place(&note)
	return note, true
}

// editedPaths returns all that the hook's call and this session's other active ones can have written. It
// returns nothing if one of them, or a call of another session, may write elsewhere or needed a whole capture.
func (s *Session) editedPaths(hook agent.Hook) (paths []string) {
	call := turnlog.BareCall(hook, s.workspace.Root)
	if hook.Kind != agent.HookCallBegan && hook.Kind != agent.HookCallEnded || call.Facts().Kind != owner.Edits {
		return nil
	}
	began := hook.Kind == agent.HookCallBegan
	for _, each := range s.shared.Calls {
		switch own := each.Session == s.name(); {
		case each.Call.Delegates:
		case each.Call.Facts().Kind != owner.Edits, own && !each.OnlyNamed:
			return nil
		case own:
			paths, began = append(paths, each.Call.Paths...), began || each.Call.ID == call.ID
		}
	}
	if !began {
		return nil
	}
	paths = append(paths, call.Paths...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// witness completes the evidence of a note whose capture began at a time, and commits the trees that it names.
func (s *Session) witness(ctx context.Context, hook agent.Hook, note *turnlog.Note, last witness.Sight, began time.Time) (witness.Sight, error) {
	look := witness.Witness{Root: s.workspace.Root, Store: s.store.Pack(), Running: s.running(), Edited: hook.Call}
	if note.Kind == turnlog.Ended {
		look.Running = append(look.Running, note.Call)
	}
	last.Tree = s.ifStored(last.Tree)
	sight, err := look.Look(ctx, last, began, &note.Evidence)
	return sight, errors.Join(err, s.store.Commit())
}

// withGap returns a note that has no capture, and says why.
func (s *Session) withGap(note turnlog.Note, cause error) turnlog.Note {
	why, _, _ := strings.Cut(cause.Error(), "\n")
	if errors.Is(cause, context.DeadlineExceeded) {
		why = fmt.Sprintf("the capture took longer than %s", captureTime)
	}
	// It may be shared, so it names no folder of this machine.
	for _, folder := range []string{s.workspace.Root, s.workspace.state, s.workspace.host.Getenv("HOME")} {
		if len(folder) > 1 {
			why = strings.ReplaceAll(why, folder+"/", "")
		}
	}
	note.Evidence = turnlog.Evidence{Gap: transcript.Label(s.secrets().Mask(why))}
	s.place(&note)
	return note
}
