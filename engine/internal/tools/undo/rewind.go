package undo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/run/rundir"
)

// reverseFrom returns the target that takes back the turn in which a place lies, and all later ones of its session.
func (o *operation) reverseFrom(ctx context.Context, at place) (*target, error) {
	switch {
	case rundir.IsImport(at.Dir):
		return nil, fmt.Errorf("%s was imported, so its conversation is not here; `autocode undo` takes a turn's files back", at.name)
	case !rundir.IsSession(at.Dir):
		return nil, fmt.Errorf("%s is a task, and only a session can be rewound; `autocode fork` tries a task again from an earlier point", at.name)
	case at.point.Dispatch == "":
		return nil, fmt.Errorf("%s is in no turn; name one such as turn#2, as `autocode log` shows them", at.position())
	}
	turns := slices.DeleteFunc(slices.Clone(o.past), func(turn catalog.Turn) bool { return turn.Name != at.name })
	first := slices.IndexFunc(turns, func(turn catalog.Turn) bool {
		return turn.Dispatch == at.point.Dispatch || slices.Contains(turn.Continued, at.point.Dispatch)
	})
	if first < 0 {
		return nil, fmt.Errorf("%s took place in another worktree, %s; run this command there", at.name, cmp.Or(rundir.WorkspaceAround(at.Dir), "which is gone"))
	} else if turns[first].Notes.Operation.Kind != "" {
		return nil, fmt.Errorf("%s is AutoCode's own, and has no conversation; `autocode undo` takes it back", turns[first].Position())
	} else if whole := turns[first].Position(); at.point.Tool == 0 && o.Position.At != whole.At && o.Position.At != "end" {
		// Whoever counts prompts, and types an event's number or that of a turn which only continues another, means a later one.
		return nil, fmt.Errorf("%s is part of %s; `autocode log` shows the turns. To go back to before that one:\n  %s",
			o.Position, whole.At, shell.Join([]string{"autocode", "rewind", whole.String()}))
	}
	t := &target{
		history: at.History, name: turns[first].Position(), prompt: turns[first].Prompt, was: turns[first].Notes.Checkout, now: turns[0].LastCheckout(),
		edits: edits{}, doubtful: map[string]bool{}, carried: map[string]bool{},
	}
	for _, turn := range turns[:first+1] {
		t.commits = slices.Concat(turn.Notes.Commits, t.commits)
		t.notes.NotCaptured = append(t.notes.NotCaptured, turn.Notes.NotCaptured...)
		if gap := turn.Notes.Gap(); gap != "" {
			o.Host.Observer.Warn("%s was not wholly captured, so some of its changes may stay: %s", turn.Position(), gap)
		}
		branch := turn.Checkout().Branch
		if o.isElsewhere(ctx, turn) {
			branch = o.checkout.Branch
		}
		if err := t.reverseCalls(turn.Turn, turn.Work(), turn.UndoneCalls, o.All, false, branch); err != nil {
			return nil, err
		}
	}
	return t, nil
}
