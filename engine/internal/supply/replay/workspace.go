package replay

import (
	"cmp"
	"context"
	"slices"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// expect examines the disk, and refuses any difference from the tree that was last written.
func (s *Supplier) expect(ctx context.Context) error {
	changes, err := s.replica.Tree.Compare(ctx, s.written)
	if err != nil || len(changes) == 0 {
		return err
	}
	found, err := s.replica.Tree.Capture(ctx, s.written)
	if err != nil {
		return err
	}
	refused := refusal.New(refusal.Source, "Something other than the replay changed the files in %s. They are left as they were found.", s.run.Workspace).
		Between(s.written.String(), found.String())
	refused.Paths = history.PathsOf(changes)
	return refused
}

// write takes the workspace to a tree. It compares the files in full before, so that it overwrites nobody's edit, and after.
func (s *Supplier) write(ctx context.Context, tree events.Digest) error {
	if err := s.expect(ctx); err != nil || tree == s.written {
		return err
	}
	if err := s.run.SaveWritten(rundir.Written{Tree: s.written, Next: tree}); err != nil {
		return err
	}
	uncovered, err := s.replica.Move(ctx, s.written, tree)
	if err != nil {
		return err
	}
	if len(uncovered) > 0 {
		s.run.Host.Observer.Warn("removed by-products that the recorded tree no longer ignores: %s", history.SomePaths(uncovered))
	}
	if err := s.holds(tree); err != nil {
		return err
	}
	return s.expect(ctx)
}

// holds notes that the workspace holds a tree, and that nothing is writing to it.
func (s *Supplier) holds(tree events.Digest) error {
	s.written = tree
	if err := s.run.SaveWritten(rundir.Written{Tree: tree}); err != nil {
		return err
	}
	return rundir.SetChecking(s.run.Dir, false)
}

// catchUp leaves the files of a replay that stops early at its last event.
func (s *Supplier) catchUp(ctx context.Context) {
	if tree := s.run.State().Source; !s.written.IsZero() && s.written != tree {
		_ = s.write(context.WithoutCancel(ctx), tree) // The cause of the stop is what the user needs to hear.
	}
}

// withTree returns an event, and first writes the tree after it if the recording ends there. Under rules that do not
// note the order of file times, each tree is written, since that is what gives the files their order.
func (s *Supplier) withTree(ctx context.Context, data events.Data) (events.Data, error) {
	state := s.run.State()
	tree := events.Event{Data: data}.SourceAfter(state.Source)
	if state.Seq+1 == len(s.followed.Events) || !state.Rules.CleanRounds && tree != s.written {
		if err := s.write(ctx, tree); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// placeWorkspace writes the first tree or, after an interruption, undoes the writing that was under way.
func (s *Supplier) placeWorkspace(ctx context.Context) error {
	state, facts := s.run.State(), s.run.Facts
	files, err := s.run.Files()
	if err != nil {
		return err
	}
	s.replica = &replica.Replica{Root: s.run.Workspace, Tree: files, Store: s.run.Pack()}
	s.fresh = &checks.Fresh{Replica: s.replica, Recorded: s.followed.Events, OwnSetup: facts.OwnSetup, Spare: facts.Outputs}
	written := rundir.Written{Tree: state.Source}
	switch {
	case state.Seq == 1:
		written.Tree = s.firstUsedTree()
		err = s.replica.Fill(ctx, state.Created, written.Tree, nil, s.run.Facts.CopyIn)
	case rundir.WasChecking(s.run.Dir): // A check can have written anything.
		var changes []source.Change
		changes, err = s.replica.Reset(ctx, state.Source)
		s.warnUndone(changes)
	default:
		written = s.lastWritten()
		err = s.undoWriting(ctx, written)
	}
	if err != nil {
		return err
	}
	return s.holds(written.Tree)
}

// firstUsedTree is the tree of the first round that will run, or else the last one. A fork, and
// a replay that writes each tree, begin with the initial one.
func (s *Supplier) firstUsedTree() events.Digest {
	state := s.run.State()
	tree := state.Source
	if s.followed.Fork != nil || !state.Rules.CleanRounds {
		return tree
	}
	for seq, event := range s.followed.Events {
		if event.Data.Type() == events.TypeChecksFinished && s.runsRoundAfter(seq) {
			break
		}
		tree = event.SourceAfter(tree)
	}
	return tree
}

// lastWritten is what an interrupted replay left. One of an earlier release kept no note, and wrote the tree of each event.
func (s *Supplier) lastWritten() rundir.Written {
	if written, found := rundir.LoadWritten(s.run.Dir); found {
		return written
	}
	state := s.run.State()
	if fork := s.followed.Fork; fork != nil && state.Seq >= fork.Shared {
		return rundir.Written{Tree: state.Source, Next: fork.Source}
	}
	return rundir.Written{Tree: state.Source, Next: s.followed.Events[state.Seq].SourceAfter(state.Source)}
}

// undoWriting undoes only what the replay can have written. Any other difference is refused at the next examination.
func (s *Supplier) undoWriting(ctx context.Context, written rundir.Written) error {
	underWay, err := source.Diff(s.run.Pack(), written.Tree, cmp.Or(written.Next, written.Tree))
	if err != nil || len(underWay) == 0 {
		return err
	}
	changes, err := s.replica.Tree.Compare(ctx, written.Tree)
	if err != nil {
		return err
	}
	touched := map[string]bool{}
	for _, change := range underWay {
		touched[change.Path] = true
	}
	changes = slices.DeleteFunc(changes, func(change source.Change) bool { return !touched[change.Path] && change.New.Kind != 0 })
	s.warnUndone(changes)
	return s.replica.Tree.Apply(ctx, changes)
}

func (s *Supplier) warnUndone(changes []source.Change) {
	if len(changes) > 0 {
		s.run.Host.Observer.Warn("undid what the interrupted step had written: %s", history.SomePaths(changes))
	}
}
