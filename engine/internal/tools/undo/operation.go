package undo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// An operation is a request while it holds the worktree.
type operation struct {
	Request
	known  catalog.Catalog
	editor *session.Editor
	files  *disk
	past   past
	// checkout is where Git stands now, and opened holds the histories to close.
	checkout events.Checkout
	opened   []*history.History
}

// attempt makes no changes but those that were shown, if any were.
func (r Request) attempt(ctx context.Context, shown *Result) (result Result, err error) {
	o := &operation{Request: r}
	worktree, err := session.At(r.Workspace, r.Host)
	if err != nil {
		return result, err
	}
	if o.editor, err = worktree.Edit(ctx); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, o.editor.Close()) }()
	root, err := os.OpenRoot(worktree.Root)
	if err != nil {
		return result, err
	}
	defer root.Close()
	o.files = &disk{Root: root, seen: map[string]fs.FileInfo{}, touched: map[string]bool{}}
	defer o.files.leave()
	o.checkout = git.StateOf(ctx, worktree.Root).Checkout
	defer func() {
		for _, h := range o.opened {
			h.Close()
		}
	}()
	if o.known, err = catalog.Of(r.Workspace, r.Host); err != nil {
		return result, err
	}
	turns, err := o.known.LogWithDamage(ctx, catalog.Filter{})
	if err != nil {
		return result, err
	}
	o.past = pastOf(turns)
	halfway, isHalfway := o.past.unfinished()
	if isHalfway {
		o.files.tidy(o.editor.Store(), halfway.Calls[0], halfway.Name)
	}
	if isHalfway && r.isAskedIn(halfway.Dir) {
		// A restore does not merge, so it can start afresh where its rest would clash.
		if result, err = o.finish(ctx, halfway, shown); r.Kind != events.OperationRestore || !errors.As(err, new(*Conflict)) {
			return result, err
		}
	}
	return o.start(ctx, shown)
}

// finish makes the changes that a turn of AutoCode's own recorded, and did not get to.
func (o *operation) finish(ctx context.Context, turn catalog.Turn, shown *Result) (Result, error) {
	at, err := o.locate(ctx, turn.Position())
	if err != nil {
		return Result{}, err
	}
	t := &target{history: at.History, name: history.ParsePosition(turn.Notes.Operation.Target), finishes: turn.Calls[0].Local}
	if err := t.addEdits(turn.Calls[0].From, turn.Calls[0].To); err != nil {
		return Result{}, err
	}
	p, result, err := o.prepare(ctx, t, shown)
	if result.Finishes = true; err != nil || o.DryRun {
		return result, err
	}
	err = o.write(ctx, p, turn.Dir)
	result.Applied, result.Position = err == nil, turn.Position()
	return result, err
}

// locate opens a position's history until the operation ends.
func (o *operation) locate(ctx context.Context, position history.Position) (place, error) {
	at, err := locate(ctx, o.known, position)
	if err == nil {
		o.opened = append(o.opened, at.History)
	}
	return at, err
}

func (o *operation) start(ctx context.Context, shown *Result) (result Result, err error) {
	var t *target
	var p plan
	if o.Kind == events.OperationUndo && o.Position.IsZero() {
		t, p, result, err = o.reverseNewest(ctx, shown)
	} else if t, err = o.target(ctx); err == nil {
		p, result, err = o.prepare(ctx, t, shown)
	}
	if err != nil || o.DryRun {
		return result, err
	}
	// An operation that changes nothing is not recorded, unless that settles an earlier one of AutoCode's own.
	halfway, isHalfway := o.past.unfinished()
	if !p.changesAnything() && !t.own {
		return result, nil
	} else if isHalfway {
		if err := o.editor.End(ctx, halfway.Dir, turnlog.Interrupted); err != nil {
			return result, err
		}
	}
	dir, err := o.editor.NewSession()
	if err == nil {
		err = errors.Join(sealed.SaveDurably(filepath.Join(dir, askedFile), o.Asked), o.files.keepReplaced(o.editor.Keeper(), p.ignored))
	}
	if err == nil {
		operation := events.Operation{Kind: o.Kind, Target: t.name.String(), Partial: len(o.Paths) > 0 && !slices.Contains(o.Paths, ".")}
		err = o.editor.Begin(ctx, dir, session.Change{Command: o.command(), Operation: operation, Before: p.before, After: p.after, Ignored: p.ignored})
	}
	if err != nil {
		return result, fmt.Errorf("nothing was changed, because the files could not be recorded first: %w", err)
	}
	err = o.write(ctx, p, dir)
	result.Applied, result.Position = err == nil && p.changesAnything(), history.Position{Run: filepath.Base(dir), At: "turn#1"}
	return result, err
}

// target finds what a request is about, other than a bare undo.
func (o *operation) target(ctx context.Context) (*target, error) {
	position := o.Position
	if o.Source != nil {
		return applyHistory(ctx, o.Source)
	} else if o.Kind == events.OperationRedo {
		turn, found := o.past.unfinished()
		if !found {
			turn, found = o.past.toRedo()
		}
		if position = turn.Position(); !found {
			return nil, errors.New("there is no undo or restore in this worktree to take back")
		}
	}
	at, err := o.locate(ctx, position)
	switch {
	case err != nil:
		return nil, err
	case o.Kind == events.OperationRestore:
		return restorePlace(ctx, at, o.Before)
	case o.Kind == events.OperationRewind:
		return o.reverseFrom(ctx, at)
	}
	var undone map[string]bool
	for _, turn := range o.past {
		continues := slices.Contains(turn.Continued, at.point.Dispatch)
		switch {
		case turn.Name != at.name:
		case continues && position.At == string(at.point.Dispatch):
			return nil, fmt.Errorf("%s had no prompt, and only continues %s. To take back that whole turn:\n  %s",
				position.At, turn.Dispatch, shell.Join([]string{"autocode", "undo", turn.Position().String()}))
		case !turn.Undone && (turn.Dispatch == at.point.Dispatch || continues):
			undone = turn.UndoneCalls
		}
	}
	t, err := o.reverse(ctx, at, undone)
	if err != nil {
		return nil, err
	}
	if gap := t.notes.Gap(); gap != "" {
		o.Host.Observer.Warn("%s was not wholly captured, so some of its changes may stay: %s", t.name, gap)
	}
	for _, path := range o.Paths {
		changed := slices.Concat(slices.Collect(maps.Keys(t.edits)), slices.Collect(maps.Keys(t.doubtful)))
		for _, each := range t.local {
			changed = append(changed, string(each.Ignored.Path))
		}
		if !slices.ContainsFunc(changed, func(other string) bool { return within(other, path) }) {
			return nil, fmt.Errorf("%s did not change %s; `autocode log` shows what it did change", t.name, path)
		}
	}
	return t, nil
}

// prepare makes the plan, and describes it.
func (o *operation) prepare(ctx context.Context, t *target, shown *Result) (plan, Result, error) {
	result := Result{Target: t.name, Prompt: t.prompt, Commits: t.commits, Inexact: t.inexact}
	p, err := makePlan(ctx, o.editor, o.files, t, o.Paths, o.Merge)
	if conflict, ok := errors.AsType[*Conflict](err); ok {
		conflict.Advice = o.advice(t, conflict)
	}
	if err != nil {
		return p, result, err
	}
	result.Doubtful, result.Lost, result.Overwritten = slices.Sorted(maps.Keys(t.doubtful)), p.lost, p.overwritten
	result.Spared = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.spared, result.Doubtful))))
	clashing := p.conflicts.conflict(true)
	result.Conflicts, result.Reasons = clashing.Paths, clashing.Reasons
	result.HeadWas, result.HeadNow, result.GitBack = t.was, t.now, o.gitBack(ctx, t)
	patches := bufio.NewWriter(nil) // This spares each preview a buffer of its own.
	for _, change := range p.changes {
		if !change.Old.IsFile() && !change.New.IsFile() {
			continue
		}
		var text strings.Builder
		patches.Reset(&text)
		stat, err := patch.Preview(patches, o.editor.Store(), change.Path, change.Old, change.New)
		if err != nil {
			return p, result, err
		} else if !o.Patches {
			text.Reset()
		}
		result.Changes = append(result.Changes, Change{Change: change, Stat: stat, Patch: text.String()})
	}
	for _, each := range p.ignored {
		change := Change{Change: source.Change{Path: string(each.Path)}, Ignored: true, Stale: slices.Contains(p.stale, string(each.Path))}
		if !each.Old.IsZero() {
			change.Old = events.TreeEntry{Kind: events.File, Ref: each.Old}
		}
		if !each.Deleted {
			change.New = events.TreeEntry{Kind: events.File, Ref: each.New}
		}
		result.Changes = append(result.Changes, change)
	}
	if shown != nil && (shown.Target != result.Target || !slices.Equal(shown.Changes, result.Changes)) {
		return p, result, errors.New("the files changed while you were asked, so nothing was done; run the command again")
	}
	return p, result, nil
}

// mostInCommand is how many paths a suggested command may name.
const mostInCommand = 20

// advice names a way past a conflict.
func (o *operation) advice(t *target, conflict *Conflict) string {
	switch {
	case !conflict.merging:
		return "Move what is in the way, and run the command again."
	case o.Kind == events.OperationApply:
		return "If the files still hold the attempt that this one replaces, `autocode undo` takes that back first."
	case t.history.IsRun() && len(conflict.Paths) <= mostInCommand:
		words := []string{"autocode", "restore", "--before", t.name.String()}
		words = append(words, absolute(o.files.Name(), conflict.Paths)...)
		merge := ""
		if o.Kind == events.OperationUndo || o.Kind == events.OperationRewind {
			merge = "This takes back the rest, and leaves conflict markers:\n  " + shell.Join(append([]string{"autocode", string(o.Kind), "--merge", t.name.String()}, absolute(o.files.Name(), o.Paths)...)) + "\n"
		}
		return merge + "This sets them back and drops their later changes, which `autocode redo` can return:\n  " + shell.Join(words)
	}
	return ""
}

// write changes the files as the open turn in dir says, and ends that turn.
func (o *operation) write(ctx context.Context, p plan, dir string) error {
	err := o.editor.Announce(p.changes, p.after)
	if err == nil {
		err = o.files.write(ctx, o.editor.Store(), p.changes, p.after, filepath.Base(dir))
	}
	if err == nil && len(p.ignored) > 0 {
		err = errors.Join(o.files.writeIgnored(o.editor.Keeper(), p.ignored, filepath.Base(dir)), o.editor.WroteIgnored(ctx))
	}
	if err = errors.Join(err, o.files.sync()); err != nil {
		back := "undo"
		if o.Kind == events.OperationUndo && o.Position.IsZero() || o.Kind == events.OperationRewind {
			back = "redo"
		}
		return fmt.Errorf("%w\nOnly some files were changed, and nothing is lost. The same command finishes, and `autocode %s` goes back", err, back)
	}
	if err := o.editor.End(context.WithoutCancel(ctx), dir, turnlog.Stopped); err != nil {
		return fmt.Errorf("the files were changed, but the end of that could not be recorded: %w", err)
	}
	return nil
}

func absolute(root string, paths []string) (joined []string) {
	for _, path := range paths {
		joined = append(joined, filepath.Join(root, path))
	}
	return joined
}
