package engine

import (
	"context"
	"time"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/events"
)

// Position names a moment in one of a workspace's runs or sessions: its Run, and an At within that.
type Position = history.Position

// ParsePosition reads NAME:AT, such as claude-3fa9c2d1:turn#2.3, or only an AT of the newest run.
func ParsePosition(text string) Position { return history.ParsePosition(text) }

// LogOptions narrow what [Log] returns. A zero field narrows nothing.
type LogOptions = catalog.Filter

// Turn is what an agent did for one prompt of a session, or in one dispatch of a task run.
type Turn struct {
	Position Position  `json:"position"`
	RunDir   string    `json:"run_dir"`
	Agent    string    `json:"agent"`
	Model    string    `json:"model,omitempty"`
	At       time.Time `json:"at"`
	// Branch is the one on which it made its last change, if it was on one. Worktree is the folder in which it took place, if that is still there.
	Branch   string `json:"branch"`
	Worktree string `json:"worktree"`
	// From is set for a turn that was imported or pulled: its signer, or else the file or remote.
	From string `json:"from,omitempty"`
	// Original is the position that it had in its own session, if it is part of a range's recording.
	Original Position `json:"original,omitzero"`
	// Undone says that all its changes have been taken back, and Open that it is still under way.
	Undone bool `json:"undone"`
	Open   bool `json:"open,omitempty"`
	// Prompt is what the person last asked for, and Answer the agent's answer or summary.
	Prompt string `json:"prompt"`
	Answer string `json:"answer"`
	// Trouble says why the turn did not end well, or that it is still under way.
	Trouble string `json:"trouble,omitempty"`
	// Paths are the files that the agent changed. Git's changes and outside edits are not among them.
	Paths       []string             `json:"paths"`
	Calls       []Call               `json:"calls"`
	Usage       events.Usage         `json:"usage"`
	Commits     []events.Commit      `json:"commits,omitempty"`
	NotCaptured []events.NotCaptured `json:"not_captured,omitempty"`

	inner *catalog.Turn
}

// Call is one of a turn's tool steps.
type Call struct {
	Position Position `json:"position"`
	// Original is as in [Turn].
	Original Position `json:"original,omitzero"`
	Label    string   `json:"label"`
	Paths    []string `json:"paths"`
	// Exact is false if some of the paths may have been changed by another call or a person.
	Exact bool `json:"exact"`
	// Doubtful are those of the paths that someone else may have changed, and Git the files that Git changed meanwhile.
	Doubtful []string `json:"doubtful"`
	Git      []string `json:"git"`
	// Ignored are the ignored paths that it deleted or overwrote.
	Ignored []IgnoredChange `json:"ignored,omitempty"`
	// RemovedWorktree says that it removed the whole worktree in which the turn took place.
	RemovedWorktree bool `json:"removed_worktree,omitempty"`
	Undone          bool `json:"undone,omitempty"`
}

// IgnoredChange is an ignored path that a call deleted, or else overwrote.
type IgnoredChange struct {
	// Path ends in a slash for a folder, and is a pattern such as *.o for many files of one kind.
	Path    string `json:"path"`
	Deleted bool   `json:"deleted"`
	// Copied says that a safety copy was made of it before.
	Copied bool `json:"copied"`
}

// Log returns what agents did in a workspace's task runs and in all worktrees of its repository, newest turn first.
func Log(ctx context.Context, workspace string, options LogOptions, host Host) ([]Turn, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	turns, err := known.Log(ctx, options, host.Observer)
	return convert(turns, turnOf), err
}

// Turns describes the history's dispatches, oldest first. Their positions have no name.
func (h *History) Turns(ctx context.Context) ([]Turn, error) {
	turns, err := h.inner.Turns(ctx, 0)
	return convert(turns, func(turn history.Turn) Turn { return turnOf(catalog.Turn{Turn: turn, Dir: h.inner.Dir}) }), err
}

// Log is like the function [Log] for this history alone. Only a range holds undos, and so can say what was undone.
func (h *History) Log(ctx context.Context) ([]Turn, error) {
	dispatches, err := h.inner.Turns(ctx, 0)
	return convert(catalog.LogOf(dispatches), turnOf), err
}

// turnOf makes empty lists that are not nil, so that they are [] in JSON.
func turnOf(turn catalog.Turn) Turn {
	list := func(paths []string) []string { return append([]string{}, paths...) }
	public := Turn{
		Position: turn.Position(), RunDir: turn.Dir, Agent: turn.Agent, Model: turn.Model, At: turn.At,
		Branch: turn.Checkout().Branch, Worktree: turn.Worktree, Undone: turn.Undone, Open: turn.Open,
		From: turn.Origin, Original: ParsePosition(turn.Notes.Position),
		Prompt: turn.Prompt, Answer: turn.Answer, Trouble: turn.Trouble, Paths: list(turn.Paths), Calls: []Call{},
		Usage: turn.Usage, Commits: turn.Notes.Commits, NotCaptured: turn.Notes.NotCaptured, inner: &turn,
	}
	for _, call := range turn.Calls {
		made := Call{
			Position: turn.PositionOf(call), Original: call.Original, Label: call.Label, Paths: list(call.Paths), Exact: call.Exact,
			Doubtful: list(call.Doubtful), Git: list(call.Git), Undone: turn.UndoneCalls[call.At] && len(call.Paths) > 0,
		}
		for _, local := range call.Local {
			made.RemovedWorktree = made.RemovedWorktree || local.RemovedWorktree
			if change := local.Ignored; change.Path != "" {
				made.Ignored = append(made.Ignored, IgnoredChange{string(change.Path), change.Deleted, !change.Old.IsZero() || !change.New.IsZero()})
			}
		}
		public.Calls = append(public.Calls, made)
	}
	return public
}
