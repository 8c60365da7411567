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

	"github.com/autocode/autocode/engine/internal/host/caller"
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
	Paths  []string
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
	result.HeadWas, result.HeadNow, result.GitBack = t.was, t.now, t.gitBack(o.checkout)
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

// advice names a way past a conflict.
func (o *operation) advice(t *target, conflict *Conflict) string {
	switch {
	case !conflict.merging:
		return "Move what is in the way, and run the command again."
	case o.Kind == events.OperationApply:
		return "If the files still hold the attempt that this one replaces, `autocode undo` takes that back first."
	case t.history.IsRun() && len(conflict.Paths) <= 20:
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
