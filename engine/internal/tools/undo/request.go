package undo

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Request is one operation on a workspace.
type Request struct {
	Workspace string
	Host      caller.Host
	Asked
	// Source is what an apply brings in.
	Source *history.History
	// DryRun, Patches, Confirm and AskDoubtful are as in engine.EditOptions.
	DryRun, Patches bool
	Confirm         func(Result) error
	AskDoubtful     func(paths []string) (bool, error)
}

// Asked is what tells one request from another. It is kept while the files are written, so that the same request can finish after a crash.
type Asked struct {
	Kind events.OperationKind
	// Position is that of an undo, where it may be zero, of a rewind or of a restore. For an apply it has the name of the source.
	Position history.Position
	// Paths narrow an undo or a restore, and Before belongs to a restore.
	Paths  text.Paths
	Before bool
	// All also takes back doubtful changes, and Merge goes on past conflicts.
	All, Merge bool
}

// askedFile, in an operation's session, remembers its [Asked].
const askedFile = "asked"

// isAskedIn reports whether the operation whose session is in dir was asked for in the same way.
func (a Asked) isAskedIn(dir string) bool {
	var was Asked
	return sealed.Load(filepath.Join(dir, askedFile), &was) && was.Kind == a.Kind && was.Position.String() == a.Position.String() &&
		slices.Equal(was.Paths, a.Paths) && was.Before == a.Before
}

// Result is what an operation did, or would do.
type Result struct {
	// Target is the position that is reversed or restored, or the name of what is applied. Prompt is what led to that work.
	Target  history.Position
	Prompt  string
	Changes []Change
	// Spared are files that stay. Either the recording may lack them only for having left them out, or
	// they are the only copy of a moved file, or they are among Doubtful, whose changes may be someone else's.
	Spared, Doubtful []string
	// Lost are ignored paths that were deleted or overwritten, and of which there is no copy. Overwritten have one.
	Lost        []string
	Overwritten []Overwritten
	// Conflicts are the files that were left with conflict markers, or as they were. Reasons has one for each.
	Conflicts, Reasons []string
	// PassedOver are newer turns whose changes are gone already.
	PassedOver []history.Position
	// HeadWas and HeadNow differ if Git moved during the turn that is reversed. GitBack is then the command that goes back, if one does.
	HeadWas, HeadNow events.Checkout
	GitBack          []string
	// Commits were made by the turn that is reversed, and stay.
	Commits []events.Commit
	// Inexact says that the recording cannot tell the target's changes from all others.
	Inexact bool
	// Finishes says that the same call was cut short before, and that this is the rest.
	Finishes bool
	// Applied says that files were changed.
	Applied bool
	// Position is that of the turn which records it, if one does.
	Position history.Position
}

// Change is the change of one file or link.
type Change struct {
	source.Change
	patch.Stat
	// Patch is for reading, as that of [patch.Preview] is.
	Patch string
	// Ignored says that the file is ignored, and comes from its safety copy. Stale says that the file had changed since that copy.
	Ignored, Stale bool
}

// command is what a person would type, and becomes the prompt of the operation's turn.
func (r Request) command() string {
	words := []string{"autocode", string(r.Kind)}
	for flag, set := range map[string]bool{"--before": r.Before, "--all": r.All, "--merge": r.Merge} {
		if set {
			words = append(words, flag)
		}
	}
	if slices.Sort(words[2:]); !r.Position.IsZero() {
		words = append(words, r.Position.String())
	}
	return strings.ToValidUTF8(shell.Join(append(words, r.Paths...)), "\uFFFD")
}

// Do carries the request out.
func Do(ctx context.Context, r Request) (Result, error) {
	if r.Source != nil {
		r.Position = history.Position{Run: nameOf(r.Source)}
	}
	if r.Confirm == nil || r.DryRun {
		r.AskDoubtful = nil
		return r.attempt(ctx, nil)
	}
	// No hook can wait for a person, so the worktree is free while they think.
	look := r
	look.DryRun = true
	shown, err := look.attempt(ctx, nil)
	if err == nil && len(shown.Doubtful) > 0 && r.AskDoubtful != nil {
		if look.All, err = r.AskDoubtful(shown.Doubtful); look.All && err == nil {
			r.All = true
			shown, err = look.attempt(ctx, nil)
		}
	}
	if err == nil && len(shown.Changes) > 0 {
		err = r.Confirm(shown)
	}
	if err != nil {
		return shown, err
	}
	return r.attempt(ctx, &shown)
}
