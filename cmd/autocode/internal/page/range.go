package page

import (
	"fmt"
	"slices"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// A commit is one of a range's, with the positions of the turns whose work is in it.
type commit struct {
	ID      text   `json:"id"`
	Subject text   `json:"subject"`
	Turns   []text `json:"turns,omitempty"`
}

// commitRange is nil unless the history is that of a range of commits.
func (r *reader) commitRange() *events.Range { return r.created().Range }

func (r *reader) commits() []commit {
	if r.commitRange() == nil {
		return nil
	}
	var all []commit
	for _, made := range r.commitRange().Commits {
		listed := commit{ID: text(fmt.Sprintf("%.10s", made.ID)), Subject: text(r.censor.Text(made.Subject))}
		for _, turn := range made.Turns {
			listed.Turns = append(listed.Turns, text(turn))
		}
		all = append(all, listed)
	}
	return all
}

// rangeTitle names a range by its first commit, as a pull request often is.
func (r *reader) rangeTitle() text {
	commits := r.commits()
	if len(commits) == 0 {
		return "A range with no commits"
	} else if len(commits) == 1 {
		return commits[0].Subject
	}
	return text(fmt.Sprintf("%.160s, and %s", string(commits[0].Subject), ui.Plural(len(commits)-1, "more commit")))
}

// readRangeUndoing finds what was undone in the range's own turns, since it holds its undos. Listing
// the turns compares the trees of every step, so the budget must cover that.
func (r *reader) readRangeUndoing() {
	if !slices.ContainsFunc(r.history.Events(), func(event events.Event) bool {
		activity, _ := event.Activity()
		return activity.Notes != nil && activity.Notes.Operation.Kind != ""
	}) {
		return
	}
	left := r.budget.left
	for _, point := range r.timeline {
		effort, err := r.history.WalkChanges(r.ctx, r.history.Before(point), point, nil, func(engine.Change) error { return nil })
		if left -= effort; left <= 0 || err != nil {
			return // An error comes up again at the step.
		}
	}
	log, err := r.history.Log(r.ctx)
	r.fail(err)
	for _, turn := range slices.Backward(log) {
		if r.noteUndone(turn); turn.TakesBack() && !turn.Undone {
			r.standing = append(r.standing, turn)
		}
	}
}

// withoutRouteChanges drops the events that only say which agent comes next, which each turn of a range shows by itself.
func (r *reader) withoutRouteChanges(points []engine.Point) []engine.Point {
	return slices.DeleteFunc(slices.Clone(points), func(point engine.Point) bool {
		return r.history.Events()[point.Seq-1].Data.Type() == events.TypeRouteChanged && (r.mismatch == nil || r.mismatch.Seq != point.Seq)
	})
}

// markOriginal gives a step of a range the position that it has in its own session.
func (r *reader) markOriginal() {
	if original := r.history.Original(r.point); !original.IsZero() {
		r.step.Original = text(original.String())
		r.fact("In its session", original)
	}
}
