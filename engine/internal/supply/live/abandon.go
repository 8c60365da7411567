package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/witness"
	"github.com/autocode/autocode/events"
)

// abandon ends the dispatch that a crash cut short. An agent's processes were ended when the run was claimed.
func (s *Supplier) abandon(ctx context.Context) (events.Data, error) {
	if s.run.State().OwnCommand() {
		if err := process.ReapGuests(s.ownTag()); err != nil {
			return nil, err
		}
	}
	tree, err := s.run.Capture(ctx)
	if err != nil {
		return nil, err
	}
	end, pack, dispatch := &events.DispatchAbandoned{Source: tree}, s.run.Pack(), s.run.Next().Dispatch
	work := turnlog.Work{Steps: rundir.OldSteps(s.run.Dir, dispatch.ID())}
	for _, turn := range turnlog.Read(s.run.Dir) {
		if turn.OfTask() && turn.Turn > s.run.State().Dispatches {
			work, err = s.workUntilNow(ctx, dispatch, tree, turn.Notes)
		}
	}
	// Steps only serve the tools, and are not worth a run that cannot be exported.
	listing := history.NewListing(pack)
	if err != nil || listing.AddSteps(work.Steps) != nil || history.VerifyAll(context.WithoutCancel(ctx), pack, listing.Payloads) != nil {
		s.run.Host.Observer.Warn("the tool steps before the crash are damaged, and are left out")
		return end, nil //nolint:nilerr // The run goes on without them.
	}
	if end.Notes = work.Notes; len(work.Steps) > 0 {
		linkCalls(work.Steps, nil)
		end.Steps, err = evidence.Save(pack, work.Steps)
	}
	if err := errors.Join(err, s.run.SaveLocalSteps(dispatch.ID(), work.Local)); err != nil {
		return nil, err
	}
	return end, nil
}

// workUntilNow adds the tree on disk to the notes from before a crash. The agent may have changed it since
// their last capture, and so may a person. With no hooks to tell which, those changes are a doubtful step.
func (s *Supplier) workUntilNow(ctx context.Context, dispatch events.Dispatch, tree events.Digest, notes []turnlog.Note) (turnlog.Work, error) {
	pack, version := s.run.Pack(), s.run.State().Created.Version()
	if !version.Features().Authors {
		return history.WorkOfTask(pack, dispatch, tree, notes, version)
	}
	files, err := s.run.Files()
	if err != nil {
		return turnlog.Work{}, err
	}
	last := witness.Sight{Tree: dispatch.Source}
	hooked, notes := history.HasHooks(dispatch, notes), slices.Clone(notes)
	for n, note := range notes {
		if _, stored := pack.Size(note.Tree); stored {
			last.Tree = note.Tree
		}
		// The recorder's last look is usually left to the dispatch's end, which never came.
		if !hooked && note.Kind == turnlog.Seen && !note.Since.IsZero() {
			notes[n].Kind, notes[n].Text, notes[n].Inexact = turnlog.Mark, treeChanged, true
		}
	}
	now := turnlog.Note{Kind: turnlog.Seen, At: time.Now().UTC(), Evidence: turnlog.Evidence{Tree: tree, Ignored: s.ignoredKeeper(files, true)(ctx, tree, false)}}
	anyCall := []turnlog.Call{{}}
	if _, err := (witness.Witness{Root: s.run.Workspace, Store: pack, Running: anyCall}).Look(ctx, last, now.At, &now.Evidence); err != nil {
		return turnlog.Work{}, err
	}
	if !hooked && (tree != last.Tree || len(now.Ignored) > 0) {
		now.Kind, now.Text, now.Inexact = turnlog.Mark, "(after the last capture)", true
	}
	work, err := history.WorkOfTask(pack, dispatch, tree, append(notes, now), version)
	if err == nil && now.Kind == turnlog.Mark {
		doubtLastStep(&work, dispatch.Source)
	}
	return work, err
}

// doubtLastStep makes all that the last step changed doubtful. The first step began on a tree.
func doubtLastStep(work *turnlog.Work, from events.Digest) {
	last := len(work.Steps) - 1
	if last > 0 {
		from = work.Steps[last-1].Source
	}
	step := &work.Steps[last]
	if from = cmp.Or(step.Before, from); from != step.Source {
		step.Sure = from
	}
	for n, local := range work.Local {
		work.Local[n].Doubtful = local.Doubtful || local.Step == len(work.Steps)
	}
}
