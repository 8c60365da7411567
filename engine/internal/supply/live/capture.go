package live

import (
	"context"
	"time"

	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/witness"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

// record starts the recorder of a dispatch.
func (s *Supplier) record(ctx context.Context, dispatch events.Dispatch, interval time.Duration) (*recorder, error) {
	files, err := s.run.Files()
	if err != nil {
		return nil, err
	}
	pack, keepIgnored, now := s.run.Pack(), s.ignoredKeeper(files, false), time.Now().UTC()
	last := witness.Sight{Tree: dispatch.Source, At: now, Git: git.StateOf(ctx, s.run.Workspace)}
	keepIgnored(ctx, last.Tree, true) // What changed before the dispatch is none of its work.
	first := turnlog.Note{Kind: turnlog.Dispatch, At: now, Order: events.OrderAt(now), Evidence: turnlog.Evidence{Tree: last.Tree, Checkout: last.Git.Checkout}}
	// The notes are in memory too, and the dispatch's end reports a journal that cannot be written.
	log, err := turnlog.Begin(s.run.Dir, s.run.State().Dispatches+1, first)
	failed := err != nil
	r := &recorder{
		keep: func(note turnlog.Note) {
			failed = failed || !note.Since.IsZero() && s.run.Sync() != nil || log.Append(note) != nil
		},
		capture: func(ctx context.Context, next *request, running []turnlog.Call) (err error) {
			began := time.Now().UTC()
			// A step is never compared in a replay, so it can do without a file that the run's own trees cannot.
			if next.Tree, err = files.CaptureLeniently(ctx, dispatch.Source); err != nil {
				return err
			}
			next.NotCaptured = run.NotCaptured(files)
			next.Ignored = keepIgnored(ctx, next.Tree, next.Kind == turnlog.Began && witness.MayDestroy(next.Call, files.Omitted()))
			seen, err := witness.Witness{Root: s.run.Workspace, Store: pack, Running: running, Edited: next.edited}.Look(ctx, last, began, &next.Evidence)
			if err == nil {
				last = seen
			}
			return err
		},
	}
	r.start(ctx, first, interval)
	return r, nil
}

// ignoredKeeper returns the function that keeps safety copies after a capture. They lie with those of the workspace's sessions.
// It does nothing until there is something to keep, unless it goes on from a process that may have kept some.
func (s *Supplier) ignoredKeeper(files *worktree.Worktree, goesOn bool) func(ctx context.Context, tree events.Digest, large bool) []safety.Change {
	var keeper safety.Keeper
	var options safety.Options
	var failed bool
	return func(ctx context.Context, tree events.Digest, large bool) (changes []safety.Change) {
		if failed || !goesOn && keeper.Dir == "" && len(files.Omitted())+len(files.UnusualPermissions()) == 0 {
			return nil
		}
		var err error
		if keeper.Dir == "" {
			keeper, options, err = session.KeeperOf(s.run.Workspace, s.run.Host)
		}
		if options.Large = large; err == nil {
			changes, err = witness.Keep(ctx, keeper, files, s.run.Pack(), tree, options)
		}
		if failed = err != nil; failed {
			s.run.Host.Observer.Warn("ignored files get no safety copy in this step: %v", err)
		}
		return changes
	}
}
