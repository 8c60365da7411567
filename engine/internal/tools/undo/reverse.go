package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// reverseNewest returns what a bare undo takes back. It passes over no turn in silence.
func (o *operation) reverseNewest(ctx context.Context, shown *Result) (*target, plan, Result, error) {
	var passed []history.Position
	turns := o.past.toUndo(ctx, o.known, o.editor.Caller("undo"))
	if halfway, isHalfway := o.past.unfinished(); isHalfway {
		turns = slices.Insert(turns, 0, halfway)
	}
	for n, turn := range turns {
		t, why, err := o.reverseStanding(ctx, turn)
		if t != nil && err == nil && why == "" {
			p, result, err := o.prepare(ctx, t, shown)
			otherBranch := turn.Checkout().Branch != o.checkout.Branch && turn.Checkout() != (events.Checkout{})
			switch result.PassedOver = passed; {
			case o.isElsewhere(ctx, turn):
				why = onAnotherBranch(turn, err == nil && p.changesAnything())
			case err != nil || p.changesAnything() || len(p.conflicts) > 0:
				return t, p, result, err
			case otherBranch:
				why = onAnotherBranch(turn, false)
			case len(result.Doubtful) > 0 && o.AskDoubtful != nil:
				return t, p, result, nil
			default:
				why = o.whyNothing(turn, t, result)
			}
		}
		switch {
		case err != nil:
			return nil, plan{}, Result{}, err
		case why != "":
			return nil, plan{}, Result{}, stop(turn, why, turns[n+1:])
		case t.edits.changeFiles() && !turn.TakesBack():
			passed = append(passed, turn.Position())
		}
	}
	if len(passed) > 0 {
		return &target{}, plan{}, Result{Target: passed[0]}, nil
	}
	return nil, plan{}, Result{}, errors.New("no turn in this worktree has changed files and still stands; `autocode log` shows the turns")
}

// reverseStanding returns the target that reverses a turn, or why a bare undo must stop at it.
func (o *operation) reverseStanding(ctx context.Context, turn catalog.Turn) (t *target, why string, err error) {
	switch {
	case turn.Damage != "":
		return nil, fmt.Sprintf("is damaged: %s\nTo delete it:\n  %s", turn.Damage, shell.Join([]string{"autocode", "prune", turn.Name})), nil
	case turn.Notes.Gap() != "":
		return nil, "was not wholly captured: " + turn.Notes.Gap(), nil
	}
	at, err := o.locate(ctx, turn.Position())
	if err != nil {
		return nil, "", err
	}
	t, err = o.reverse(ctx, at, turn.UndoneCalls)
	return t, "", err
}

// isElsewhere reports whether a turn was taken on a branch that the present one does not grow from.
// A folder that has lost its Git history has no other branch.
func (o *operation) isElsewhere(ctx context.Context, turn catalog.Turn) bool {
	checkout := turn.Checkout()
	return checkout.Branch != o.checkout.Branch && o.hasCommit(ctx, checkout.Head) && !git.IsAncestor(ctx, o.files.Name(), checkout.Head)
}

func (o *operation) hasCommit(ctx context.Context, id events.CommitID) bool {
	if id.Validate() != nil {
		return false
	}
	_, err := git.ResolveCommit(ctx, o.files.Name(), string(id))
	return err == nil
}

// onAnotherBranch says why a bare undo stops at a turn. Its changes may have come here all the same, as by a squash.
func onAnotherBranch(turn catalog.Turn, changesAreHere bool) string {
	why := "was taken on the branch " + cmp.Or(turn.Checkout().Branch, "that HEAD was detached from")
	if changesAreHere {
		return why + ". To take it back on this one:\n  " + shell.Join([]string{"autocode", "undo", turn.Position().String()})
	}
	return why + ", and its changes are not here"
}

// whyNothing says why a turn that would change no file still needs a word. It is empty if its changes are simply gone.
func (o *operation) whyNothing(turn catalog.Turn, t *target, result Result) string {
	switch {
	case len(result.Doubtful) > 0:
		return fmt.Sprintf("has only changes that may be someone else's, to %s. To take those back:\n  %s",
			some(result.Doubtful), shell.Join([]string{"autocode", "undo", "--all", turn.Position().String()}))
	case len(result.Overwritten) > 0:
		first := result.Overwritten[0]
		return fmt.Sprintf("overwrote the ignored file %s. To bring that back:\n  %s", first.Path, shell.Join(first.Restore))
	case len(result.Lost) > 0:
		return "lost ignored files of which there is no copy: " + some(result.Lost)
	case len(result.Spared) > 0:
		return "has only changes that would lose a file if they were taken back: " + some(result.Spared)
	case t.byGit && !t.edits.changeFiles():
		if result.GitBack != nil {
			return "has only changes that Git made. To take Git back:\n  " + shell.Join(result.GitBack)
		}
		changed := map[string]bool{}
		for _, call := range turn.Work() {
			maps.Copy(changed, setOf(call.Git))
		}
		if t.was != t.now || len(changed) > mostInCommand {
			return "has only changes that Git made"
		}
		// If it stashed a draft and later dropped the stash, nothing else brings that back.
		return "has only changes that Git made. To set those files to what they were before it:\n  " +
			shell.Join(append([]string{"autocode", "restore", "--before", turn.Position().String()}, absolute(o.files.Name(), slices.Sorted(maps.Keys(changed)))...))
	}
	return ""
}

func some(paths []string) string {
	const shown = 5
	if len(paths) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
	}
	return strings.Join(paths, ", ")
}

// stop is the error of a bare undo that cannot take back the newest turn.
func stop(turn catalog.Turn, why string, older []catalog.Turn) error {
	message := fmt.Sprintf("nothing was changed. The newest work here, %s, %s", turn.Position(), why)
	if at := slices.IndexFunc(older, func(turn catalog.Turn) bool { return len(turn.Paths) > 0 }); at >= 0 {
		message += "\nTo take back the turn before it:\n  " + shell.Join([]string{"autocode", "undo", older[at].Position().String()})
	}
	return errors.New(message)
}

// reverse returns the target that takes back a turn, one call, or what an event changed.
// Of a turn it leaves the calls that are undone already, and all that lies between its calls.
func (o *operation) reverse(ctx context.Context, at place, undone map[string]bool) (*target, error) {
	dispatches, err := at.Turns(ctx, 0)
	if err != nil {
		return nil, err
	}
	t := &target{history: at.History, name: at.position(), edits: edits{}, doubtful: map[string]bool{}, carried: map[string]bool{}}
	turns := history.JoinTurns(dispatches)
	index := slices.IndexFunc(turns, func(turn history.Turn) bool {
		return turn.Dispatch == at.point.Dispatch || slices.Contains(turn.Continued, at.point.Dispatch)
	})
	if index < 0 || at.point.Outside {
		near, err := at.turn(ctx)
		before := at.Before(at.point).Source
		t.wanted, t.notes = []events.Digest{before}, near.Notes
		return t, errors.Join(err, t.addEdits(at.point.Source, before))
	}
	turn := turns[index]
	calls := turn.Work()
	t.prompt, t.notes, t.own = turn.Prompt, turn.Notes, turn.Notes.Operation.Kind != ""
	if at.call && !t.own {
		calls, undone = slices.DeleteFunc(slices.Clone(calls), func(call history.Call) bool { return call.At != t.name.At }), nil
	} else {
		t.name.At, t.commits, t.was, t.now = string(turn.Dispatch), turn.Notes.Commits, turn.Notes.Checkout, turn.LastCheckout()
	}
	if err := t.reverseCalls(turn, calls, undone, o.All, at.call, turn.Checkout().Branch); err != nil {
		return nil, err
	}
	if t.own { // It created only files that were not there.
		t.wanted, t.notes = nil, events.Notes{}
	}
	return t, nil
}

// reverseCalls adds the edits that take back some of a turn's calls, but for those that are undone. Chosen says that
// a person named the call. Branch is the one that the files are expected to be on.
func (t *target) reverseCalls(turn history.Turn, calls []history.Call, undone map[string]bool, all, chosen bool, branch string) error {
	for _, call := range slices.Backward(calls) {
		if !undone[call.At] || all && len(call.Doubtful) > 0 {
			if err := t.reverseCall(call, all, call.Checkout.Branch != branch); err != nil {
				return err
			}
			t.inexact = t.inexact || len(call.Paths) > 0 && !call.Exact && (all || len(call.Doubtful) == 0) && (turn.Notes.Hooked || chosen)
		}
	}
	return nil
}

// reverseCall adds the edits that take back a call's own changes. All includes the doubtful ones.
func (t *target) reverseCall(call history.Call, all, onOtherBranch bool) error {
	t.byGit = t.byGit || len(call.Git) > 0
	for _, local := range call.Local {
		if local.Doubtful && !all && !local.Ignored.Deleted {
			continue
		}
		t.local = appendLocal(t.local, history.Position{Run: t.name.Run, At: call.At}, []turnlog.Local{local})
	}
	from, doubtful := call.To, setOf(call.Doubtful)
	if !all {
		if maps.Copy(t.doubtful, doubtful); !call.Sure.IsZero() {
			from, doubtful = call.Sure, nil
		}
	}
	changes, err := source.Diff(t.history.Store(), from, call.From)
	own := setOf(call.Paths)
	changes = slices.DeleteFunc(changes, func(change source.Change) bool {
		return source.OfFile(change) && !t.notes.LeavesOut(change.Path) && (!own[change.Path] || !all && doubtful[change.Path])
	})
	for _, change := range changes {
		if _, later := t.edits[change.Path]; onOtherBranch && !later {
			t.carried[change.Path] = true
		}
	}
	if t.edits.add(changes); len(changes) > 0 {
		t.wanted = []events.Digest{call.From}
	}
	return err
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// gitBack returns the Git command that takes HEAD back to where the target found it, or nil if HEAD did not move, has moved on,
// or that commit is gone.
func (o *operation) gitBack(ctx context.Context, t *target) []string {
	switch {
	case t.was == t.now || t.now != o.checkout || !o.hasCommit(ctx, t.was.Head):
		return nil
	case t.was.Branch == "" && t.now.Branch != "":
		return []string{"git", "checkout", "--detach", string(t.was.Head[:12])}
	case t.was.Branch != t.now.Branch && !git.HasBranch(ctx, o.files.Name(), t.was.Branch): // It was renamed or deleted.
		return []string{"git", "switch", "-c", t.was.Branch, string(t.was.Head[:12])}
	case t.was.Branch != t.now.Branch:
		return []string{"git", "switch", "--", t.was.Branch}
	case !t.byGit || len(t.commits) > 0 && t.edits.changeFiles(): // The files stay as the undo leaves them.
		return []string{"git", "reset", string(t.was.Head[:12])}
	}
	return []string{"git", "reset", "--keep", string(t.was.Head[:12])}
}
