package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tools/rewind"
	"github.com/autocode/autocode/engine/internal/tools/undo"
	"github.com/autocode/autocode/events"
)

// Continuation says how a person goes on with a session in an agent.
type Continuation = rewind.Continuation

// RewindOptions say who goes on after a rewind.
type RewindOptions struct {
	EditOptions
	// Agent is one of [Agents]. The default is the session's own, and any other starts from a hand-over note.
	Agent string
	// All and Merge are as in [UndoOptions].
	All, Merge bool
}

// Rewind goes back to before a session's turn. It reverses that turn and all later ones as [Undo] would, in one operation, and
// gives the agent a new conversation that ends there. The agent's original stays as it is. A dry run has no continuation.
func Rewind(ctx context.Context, position Position, options RewindOptions, host Host) (Edit, Continuation, error) {
	if position.At == "" {
		return Edit{}, Continuation{}, errors.New("the position is empty; `autocode log` shows the positions")
	} else if options.Agent != "" && !slices.Contains(Agents(), options.Agent) {
		return Edit{}, Continuation{}, spelling.Unknown("agent", options.Agent, Agents())
	}
	asked := undo.Asked{Kind: events.OperationRewind, Position: position, All: options.All, Merge: options.Merge}
	done, err := edit(ctx, undo.Request{Asked: asked}, options.EditOptions, host)
	if err != nil {
		return done, Continuation{}, err
	}
	var point rewind.Point
	var next Continuation
	dir, err := FindRun(ctx, options.Workspace, done.Target.Run, host)
	if err == nil {
		point, err = rewind.Open(ctx, dir, events.DispatchID(done.Target.At))
	}
	if warnOfOtherWorktrees(ctx, point, host); options.DryRun {
		return done, next, err
	} else if err == nil {
		next, err = point.Rewind(ctx, options.Agent, host)
	}
	if err != nil {
		err = fmt.Errorf("the files were taken back, but not the conversation: %w\nThe same command tries that again", err)
	}
	return done, next, err
}

// warnOfOtherWorktrees names each in which changes still stand that the conversation made after a point. An operation holds only one worktree.
func warnOfOtherWorktrees(ctx context.Context, point rewind.Point, host Host) {
	silent := host
	silent.Observer = Observer{}
	for _, part := range point.Elsewhere() {
		request := undo.Request{Asked: undo.Asked{Kind: events.OperationRewind, Position: part.First}}
		if left, err := edit(ctx, request, EditOptions{Workspace: part.Workspace, DryRun: true}, silent); err != nil || len(left.Changes) > 0 {
			host.Observer.Warn("this conversation also changed files in %s, and those stay. To take them back too:\n  %s", part.Workspace,
				shell.Join([]string{"autocode", "rewind", "--workspace", part.Workspace, part.First.String()}))
		}
	}
}

// IsSession reports whether dir is the folder of a session, which goes on in its own agent.
func IsSession(dir string) bool {
	dir, err := fsutil.Resolve(dir)
	return err == nil && rundir.IsSession(dir)
}

// ResumeSession returns the agent's own command for going on with the session in dir.
func ResumeSession(ctx context.Context, dir string) (Continuation, error) {
	point, err := rewind.Open(ctx, dir, "")
	if err != nil {
		return Continuation{}, err
	} else if point.Agent == events.ProviderAutoCode {
		return Continuation{}, fmt.Errorf("%s records a change that AutoCode made, and has no conversation", filepath.Base(dir))
	}
	return point.Resume()
}
