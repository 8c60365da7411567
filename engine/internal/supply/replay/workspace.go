package replay

import (
	"context"
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// expectSource examines the disk, and refuses any difference from the run's tree.
func (s *Supplier) expectSource(ctx context.Context) error {
	want := s.run.State().Source
	changes, err := s.replica.Tree.Compare(ctx, want)
	if err != nil || len(changes) == 0 {
		return err
	}
	found, err := s.run.Capture(ctx)
	if err != nil {
		return err
	}
	refused := refusal.New(refusal.Source, "Something other than the replay changed the files in %s. They are left as they were found.", s.run.Workspace).
		Between(want.String(), found.String())
	refused.Paths = history.PathsOf(changes)
	return refused
}

// withTree takes the workspace from the run's tree to the one after an event, and returns the event.
func (s *Supplier) withTree(ctx context.Context, data events.Data) (events.Data, error) {
	from := s.run.State().Source
	uncovered, err := s.replica.Move(ctx, from, events.Event{Data: data}.SourceAfter(from))
	if err != nil {
		return nil, err
	}
	if len(uncovered) > 0 {
		s.run.Host.Observer.Warn("removed by-products that the recorded tree no longer ignores: %s", history.SomePaths(uncovered))
	}
	return data, nil
}

// placeWorkspace writes the initial tree or, after an interruption, undoes the step that was under way.
func (s *Supplier) placeWorkspace(ctx context.Context) error {
	state, facts := s.run.State(), s.run.Facts
	files, err := s.run.Files()
	if err != nil {
		return err
	}
	s.replica = &replica.Replica{Root: s.run.Workspace, Tree: files, Store: s.run.Pack()}
	s.fresh = &checks.Fresh{Replica: s.replica, Recorded: s.followed.Events, OwnSetup: facts.OwnSetup, Spare: facts.Outputs}
	if state.Seq == 1 {
		return s.replica.Fill(ctx, state.Created, state.Source, s.run.Facts.CopyIn)
	}
	if rundir.WasChecking(s.run.Dir) { // A check can have written anything.
		changes, err := s.replica.Reset(ctx, state.Source)
		s.warnUndone(changes)
		return err
	}
	next := state.Source
	if fork := s.followed.Fork; fork != nil && state.Seq >= fork.Shared {
		next = fork.Source
	} else {
		next = s.followed.Events[state.Seq].SourceAfter(next)
	}
	underWay, err := source.Diff(s.run.Pack(), state.Source, next)
	if err != nil {
		return err
	}
	changes, err := files.Compare(ctx, state.Source)
	if err != nil {
		return err
	}
	// Only what that step can have written is undone. Any other difference is refused at the next examination.
	written := map[string]bool{}
	for _, change := range underWay {
		written[change.Path] = true
	}
	writing := len(underWay) > 0 || s.run.Next().Kind == controller.RunChecks
	changes = slices.DeleteFunc(changes, func(change source.Change) bool {
		return !written[change.Path] && (!writing || change.New.Kind != 0)
	})
	s.warnUndone(changes)
	return files.Apply(ctx, changes)
}

func (s *Supplier) warnUndone(changes []source.Change) {
	if len(changes) > 0 {
		s.run.Host.Observer.Warn("undid what the interrupted step had written: %s", history.SomePaths(changes))
	}
}
