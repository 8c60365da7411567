package engine

import (
	"context"
	"errors"

	"github.com/autocode/autocode/engine/internal/tools/undo"
	"github.com/autocode/autocode/events"
)

// EditOptions are common to the four functions that change a person's own files. Each of them first captures
// the files and is recorded as a turn, so that it can be taken back. None touches Git's refs or index, or a file
// of which there is no copy. After a crash halfway, the same call finishes.
type EditOptions struct {
	Workspace string
	// DryRun only works out the changes.
	DryRun bool
	// Patches asks for each change's patch.
	Patches bool
	// Confirm, if set, sees the changes before they are made, and stops them by returning an error.
	Confirm func(Edit) error
	// AskDoubtful, if set beside Confirm, is asked whether an undo should also take back the changes to these files, which may be someone else's.
	AskDoubtful func(paths []string) (bool, error)
}

// Edit is what one of those functions did, or would do.
type Edit = undo.Result

// FileEdit is the change of one file or link.
type FileEdit = undo.Change

// ConflictError says that an edit would lose something, and so has changed nothing. It has the Paths, and their Reasons.
type ConflictError = undo.Conflict

// UndoOptions narrow or widen an undo.
type UndoOptions struct {
	EditOptions
	// Paths are files or folders, relative to the workspace and with slashes. The default is all that the position changed.
	Paths []string
	// All also takes back doubtful changes. Merge takes back what it can, and leaves conflict markers.
	All, Merge bool
}

// Undo reverses an agent's own changes in a turn, a dispatch or a call by a three-way merge, which keeps all later work.
// The zero position is the newest turn in this worktree that changed files and still stands.
func Undo(ctx context.Context, position Position, options UndoOptions, host Host) (Edit, error) {
	asked := undo.Asked{Kind: events.OperationUndo, Position: position, Paths: options.Paths, All: options.All, Merge: options.Merge}
	return edit(ctx, undo.Request{Asked: asked}, options.EditOptions, host)
}

// Redo reverses the last [Undo] or [Restore].
func Redo(ctx context.Context, options EditOptions, host Host) (Edit, error) {
	return edit(ctx, undo.Request{Asked: undo.Asked{Kind: events.OperationRedo}}, options, host)
}

// RestoreOptions narrow a restore.
type RestoreOptions struct {
	EditOptions
	// Paths are files or folders, relative to the workspace and with slashes. The default is all that are captured.
	Paths []string
	// Before restores what was there before the position, and not after it.
	Before bool
}

// Restore sets files to what they were at a position, with no merge.
func Restore(ctx context.Context, position Position, options RestoreOptions, host Host) (Edit, error) {
	if position.At == "" {
		return Edit{}, errors.New("the position is empty; `autocode log` shows the positions")
	}
	return edit(ctx, undo.Request{Asked: undo.Asked{Kind: events.OperationRestore, Position: position, Paths: options.Paths, Before: options.Before}}, options.EditOptions, host)
}

// Apply merges the whole change of a recording, a run or a fork into the workspace.
func Apply(ctx context.Context, history *History, options EditOptions, host Host) (Edit, error) {
	if history.inner.Created().Redacted != nil {
		host.Observer.Warn("this recording is redacted, so its change may lack files, or have a placeholder where a secret was")
	}
	return edit(ctx, undo.Request{Asked: undo.Asked{Kind: events.OperationApply}, Source: history.inner}, options, host)
}

func edit(ctx context.Context, request undo.Request, options EditOptions, host Host) (Edit, error) {
	request.Workspace, request.Host, request.DryRun, request.Patches = options.Workspace, host, options.DryRun, options.Patches
	request.Confirm, request.AskDoubtful = options.Confirm, options.AskDoubtful
	return undo.Do(ctx, request)
}
