package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// An undoing is how a history's work was taken back. Only a range holds that itself; for a session it comes from this machine's log.
type undoing struct {
	// undone holds the At of each turn and call that is undone at present.
	undone map[string]bool
	// standing are the undos and restores of this history that were not themselves taken back, oldest first.
	standing []engine.Turn
	// wrote says which undo, redo or restore left a version of a file.
	wrote map[fileVersion]events.Operation
}

type fileVersion struct {
	path    string
	content events.Ref
}

// readUndoing looks through the log for the history's own turns, and for those in which AutoCode changed the files.
func (r *reader) readUndoing(name string, log []engine.Turn) {
	work, err := engine.WorkOf(r.ctx, nil)
	if r.fail(err); err != nil {
		return
	}
	for _, turn := range slices.Backward(log) {
		if turn.Position.Run == name {
			r.noteUndone(turn)
		}
		if !turn.TakesBack() {
			continue
		}
		if engine.ParsePosition(turn.Operation().Target).Run == name && !turn.Undone {
			r.standing = append(r.standing, turn)
		}
		if work.Replace(r.ctx, turn) != nil {
			continue // An undo that cannot be read still shows, as an outside edit.
		}
		r.fail(work.Each(r.ctx, func(change engine.Change) error {
			r.wrote[fileVersion{change.Path, change.New.Ref}] = turn.Operation()
			return nil
		}))
	}
	r.fail(work.Close())
}

func (r *reader) noteUndone(turn engine.Turn) {
	r.undone[turn.Position.At] = turn.Undone
	for _, call := range turn.Calls {
		r.undone[call.Position.At] = call.Undone
	}
}

// takenBack lists on the overview what was undone, since the final files may still be shown with it.
func (r *reader) takenBack() {
	r.list("Taken back", each(r.standing, func(turn engine.Turn) block {
		operation := turn.Operation()
		b := r.item(string(operation.Kind), wary, "It changed "+strings.Join(turn.Paths, ", "))
		b.Label, b.Note = text(operation.Target), text(turn.At.UTC().Format("2006-01-02 15:04 UTC"))
		if r.commitRange() == nil {
			b.Label = text(engine.ParsePosition(operation.Target).At)
		}
		return b
	})...)
}

// markUndone says so of the step, if its turn or call is.
func (r *reader) markUndone(at string) {
	if r.step.Undone = r.undone[at]; r.step.Undone && r.step.Badge == "" {
		r.badge("undone", wary)
	}
}

// outsideEdit shows changes that no call made. They may be Git's, or AutoCode's own.
func (r *reader) outsideEdit() {
	r.step.Title, r.step.Outside = "outside edit", true
	why := "These files changed while no call of the agent was writing them."
	if r.point.Git {
		r.step.Title, why = "Git's changes", "Git made these changes during the next call, as in a checkout, a pull or a stash."
	} else if operation, only := r.operationHere(); only {
		r.step.Title, why = text(operation.Kind), fmt.Sprintf("`autocode %s` made these changes.", operation)
	}
	r.addProse("Not the agent's", why)
	r.ownChanges("Changes")
}

// inUndoTurn reports whether the point is the call of one of a range's undos. An apply brings new work, so it counts as an agent's.
func (r *reader) inUndoTurn() bool {
	kind := r.notes.Operation.Kind
	return r.commitRange() != nil && r.point.Tool > 0 && !r.point.Outside && kind != "" && kind != events.OperationApply
}

// operationHere returns the undo, redo or restore that explains the point's changes, if such ones explain them all.
func (r *reader) operationHere() (operation events.Operation, only bool) {
	if r.inUndoTurn() {
		return r.notes.Operation, true
	} else if len(r.wrote) == 0 {
		return operation, false
	}
	only = true
	_, err := r.history.WalkRenames(r.ctx, r.history.Before(r.point), r.point, nil, func(change engine.Change) error {
		operation = r.wrote[fileVersion{change.Path, change.New.Ref}]
		only = only && operation.Kind != ""
		return nil
	})
	r.fail(err)
	return operation, only && operation.Kind != ""
}

// operationBehind returns the undo, redo or restore that made one of the step's changes, if one did.
func (r *reader) operationBehind(change engine.Change) (events.Operation, bool) {
	operation, known := r.wrote[fileVersion{change.Path, change.New.Ref}]
	return operation, known && r.step.Outside && !r.point.Git
}

// owner says who made one of the step's changes, unless that is simply whoever made the step.
func (r *reader) owner(change engine.Change) text {
	if operation, known := r.operationBehind(change); known {
		return text("by " + operation.Kind)
	} else if r.doubtful[change.Path] {
		return "doubtful"
	}
	return ""
}

// readDoubtful notes the files that someone else may have changed while the point's call ran.
func (r *reader) readDoubtful() {
	if r.point.Sure.IsZero() || r.budget.left <= 0 {
		return
	}
	r.doubtful = map[string]bool{}
	effort, err := r.history.WalkChanges(r.ctx, engine.Point{Source: r.point.Sure}, r.point, nil, func(change engine.Change) error {
		if len(r.doubtful) < maxTouched && r.pool.left > 0 {
			r.doubtful[change.Path], r.step.Doubtful = true, append(r.step.Doubtful, r.pool.file(change.Path))
		}
		return nil
	})
	r.fail(err)
	if r.budget.left -= effort; len(r.doubtful) > 0 {
		r.addProse("Doubtful", "Someone else may have changed the files marked doubtful while this call ran. `autocode undo` keeps them unless told otherwise.")
	}
}
