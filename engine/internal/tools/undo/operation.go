package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Request is one operation on a workspace.
type Request struct {
	Kind      events.OperationKind
	Workspace string
	Host      caller.Host
	// Position is that of an undo, where it may be empty, or of a restore.
	Position string
	// Paths and Before belong to a restore, and Source to an apply.
	Paths  []string
	Before bool
	Source *history.History

	// DryRun, Patches and Confirm are as in engine.EditOptions.
	DryRun, Patches bool
	Confirm         func(Result) error
}

// Result is what an operation did, or would do.
type Result struct {
	// Target is the position that is reversed or restored, or the name of what is applied. Prompt is what led to that work.
	Target, Prompt string
	Changes        []Change
	// Spared are files that stay, because the recording may lack them only for having left them out.
	Spared []string
	// Commits were made by the turn that is reversed, and stay.
	Commits []events.Commit
	// Inexact says that the recording cannot tell the target's changes from all others.
	Inexact bool
	// Finishes says that the same call was cut short before, and that this is the rest.
	Finishes bool
	// Applied says that files were changed.
	Applied bool
	// Position is that of the turn which records it, if one does.
	Position string
}

// Change is the change of one file or link.
type Change struct {
	source.Change
	patch.Stat
	// Patch is for reading, as that of [patch.Preview] is.
	Patch string
}

// command is what a person would type, and becomes the prompt of the operation's turn.
func (r Request) command() string {
	words := []string{"autocode", string(r.Kind)}
	if r.Before {
		words = append(words, "--before")
	}
	if r.Source != nil {
		words = append(words, nameOf(r.Source))
	} else if r.Position != "" {
		words = append(words, r.Position)
	}
	return strings.ToValidUTF8(shell.Join(append(words, r.Paths...)), "\uFFFD")
}

// Do carries the request out.
func Do(ctx context.Context, r Request) (Result, error) {
	if r.Confirm == nil || r.DryRun {
		return r.attempt(ctx, nil)
	}
	// No hook can wait for a person, so the worktree is free while they think.
	look := r
	look.DryRun = true
	shown, err := look.attempt(ctx, nil)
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
	past   *past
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
	o.files = &disk{root, map[string]fs.FileInfo{}}
	if o.known, err = catalog.Of(r.Workspace, r.Host); err != nil {
		return result, err
	}
	turns, err := o.known.Log(ctx, catalog.Filter{}, r.Host.Observer)
	if err != nil {
		return result, err
	}
	o.past = pastOf(turns)
	halfway, isHalfway := o.past.unfinished()
	if isHalfway = isHalfway && len(halfway.Calls) == 1; isHalfway {
		o.files.tidy(o.editor.Store(), halfway.Calls[0], halfway.Name)
	}
	if isHalfway && halfway.Prompt == r.command() {
		// A restore does not merge, so it can start afresh where its rest would clash.
		if result, err = o.finish(ctx, halfway, shown); r.Kind != events.OperationRestore || !errors.As(err, new(*Conflict)) {
			return result, err
		}
	}
	return o.start(ctx, shown)
}

// finish makes the changes that a turn of AutoCode's own recorded, and did not get to.
func (o *operation) finish(ctx context.Context, turn catalog.Turn, shown *Result) (Result, error) {
	h, err := history.Open(turn.Dir)
	if err != nil {
		return Result{}, err
	}
	defer h.Close()
	t := &target{history: h, name: turn.Notes.Operation.Target}
	if err := t.addEdits(turn.Calls[0].From, turn.Calls[0].To); err != nil {
		return Result{}, err
	}
	p, result, err := o.prepare(ctx, t, shown)
	if result.Finishes = true; err != nil || o.DryRun {
		return result, err
	}
	err = o.write(ctx, p, turn.Dir)
	result.Applied, result.Position = err == nil, positionOf(turn)
	return result, err
}

func (o *operation) start(ctx context.Context, shown *Result) (Result, error) {
	t, err := o.target(ctx)
	if t != nil && t.history != o.Source {
		defer t.history.Close()
	}
	if err != nil {
		return Result{}, err
	}
	p, result, err := o.prepare(ctx, t, shown)
	// An undo of what is gone already is recorded too, so that the next one goes further back.
	reverses := (o.Kind == events.OperationUndo || o.Kind == events.OperationRedo) && t.edits.changeFiles()
	if err != nil || o.DryRun || len(p.changes) == 0 && !reverses {
		return result, err
	}
	if halfway, isHalfway := o.past.unfinished(); isHalfway {
		if err := o.editor.End(ctx, halfway.Dir, turnlog.Interrupted); err != nil {
			return result, err
		}
	}
	partial := len(o.Paths) > 0 && !slices.Contains(o.Paths, ".")
	dir, err := o.editor.Begin(ctx, o.command(), events.Operation{Kind: o.Kind, Target: t.name, Partial: partial}, p.before, p.after)
	if err != nil {
		return result, fmt.Errorf("nothing was changed, because the files could not be recorded first: %w", err)
	}
	err = o.write(ctx, p, dir)
	result.Applied, result.Position = err == nil && len(p.changes) > 0, filepath.Base(dir)+":turn#1"
	return result, err
}

// target finds what the request is about. Its history is open, even beside an error.
func (o *operation) target(ctx context.Context) (*target, error) {
	if o.Source != nil {
		return applyHistory(ctx, o.Source)
	} else if o.Position != "" {
		at, err := locate(ctx, o.known, o.Position)
		if err != nil {
			return nil, err
		}
		var t *target
		if o.Kind == events.OperationRestore {
			t, err = restorePlace(ctx, at, o.Before)
		} else {
			t, err = reversePlace(ctx, at, o.past.reversed)
		}
		if err != nil {
			return nil, errors.Join(err, at.Close())
		}
		return t, nil
	}
	var turns []catalog.Turn
	nothing := "no turn in this worktree has changed files and is not undone; `autocode log` shows the turns"
	if o.Kind == events.OperationUndo {
		turns = o.past.toUndo(ctx, o.known)
	} else if turn, found := o.past.toRedo(); found {
		turns = []catalog.Turn{turn}
	} else {
		nothing = "there is no undo or restore in this worktree to take back"
	}
	if halfway, isHalfway := o.past.unfinished(); isHalfway {
		turns = slices.Insert(turns, 0, halfway)
	}
	t, err := newestTurn(turns, o.past.reversed)
	if t == nil && err == nil {
		err = errors.New(nothing)
	}
	return t, err
}

// prepare makes the plan, and describes it.
func (o *operation) prepare(ctx context.Context, t *target, shown *Result) (plan, Result, error) {
	result := Result{Target: t.name, Prompt: t.prompt, Commits: t.commits, Inexact: t.inexact}
	p, err := makePlan(ctx, o.editor, o.files, t, o.Paths)
	if conflict, ok := errors.AsType[*Conflict](err); ok {
		conflict.Advice = o.advice(t, conflict)
	}
	if err != nil {
		return p, result, err
	}
	result.Spared = p.spared
	for _, change := range p.changes {
		if !change.Old.IsFile() && !change.New.IsFile() {
			continue
		}
		var text strings.Builder
		stat, err := patch.Preview(&text, o.editor.Store(), change.Path, change.Old, change.New)
		if err != nil {
			return p, result, err
		} else if !o.Patches {
			text.Reset()
		}
		result.Changes = append(result.Changes, Change{change, stat, text.String()})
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
	case t.history.IsRun() && strings.HasPrefix(t.name, nameOf(t.history)+":") && len(conflict.Paths) <= 20:
		words := []string{"autocode", "restore", "--before", t.name}
		for _, path := range conflict.Paths {
			words = append(words, filepath.Join(o.files.Name(), path))
		}
		return "This sets them back and drops their later changes, which `autocode redo` can return:\n  " + shell.Join(words)
	}
	return ""
}

// write changes the files as the open turn in dir says, and ends that turn.
func (o *operation) write(ctx context.Context, p plan, dir string) error {
	err := o.editor.Announce(p.changes, p.after)
	if err == nil {
		err = o.files.write(ctx, o.editor.Store(), p.changes, p.after, filepath.Base(dir))
	}
	if err != nil {
		back := "undo"
		if o.command() == "autocode undo" {
			back = "redo"
		}
		return fmt.Errorf("%w\nOnly some files were changed, and nothing is lost. The same command finishes, and `autocode %s` goes back", err, back)
	}
	if err := o.editor.End(context.WithoutCancel(ctx), dir, turnlog.Stopped); err != nil {
		return fmt.Errorf("the files were changed, but the end of that could not be recorded: %w", err)
	}
	return nil
}
