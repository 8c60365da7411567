package stitch

import (
	"cmp"
	"context"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// choose reads the range's turns, oldest first, without any tree that was taken on an unrelated branch.
func (r *Range) choose(ctx context.Context) (chosen []dispatch, err error) {
	for _, turn := range r.Damaged {
		r.LeftOut = append(r.LeftOut, LeftOut{Position: history.Position{Run: turn.Name}, Why: "it cannot be read, and may have turns of the range: " + turn.Damage})
	}
	var turns [][]dispatch
	for _, turn := range slices.Backward(r.Turns) {
		parts, err := r.b.dispatchesOf(turn)
		if err != nil {
			return nil, err
		}
		if gap := turn.Notes.Gap(); gap != "" { // Its trees are older ones, from wherever Git stood then.
			r.LeftOut = append(r.LeftOut, LeftOut{Position: turn.Position(), Why: "its files were not captured: " + gap})
			continue
		}
		for n := range parts {
			parts[n].dropUnplaced()
		}
		turns = append(turns, parts)
	}
	if err := r.findBorrowed(ctx, slices.Concat(turns...)); err != nil {
		return nil, err
	}
	for _, parts := range turns {
		places := r.placesOf(ctx, parts)
		if at := slices.IndexFunc(places, func(place events.Checkout) bool { return r.IsUnrelated(ctx, place) }); at >= 0 {
			harmless, err := r.holdsNothingElse(ctx, parts, places)
			if err != nil {
				return nil, err
			} else if !harmless {
				position := parts[0].turn.Position()
				parts = r.cut(ctx, parts)
				r.LeftOut = append(r.LeftOut, LeftOut{position, whyUnrelated(places[at]), len(parts) > 0})
			}
		}
		chosen = append(chosen, parts...)
	}
	return chosen, ctx.Err()
}

// findBorrowed notes which trees of some dispatches, and of the rounds after them, hold an unrelated branch's work.
func (r *Range) findBorrowed(ctx context.Context, parts []dispatch) (err error) {
	var captures []catalog.Capture
	for _, part := range parts {
		captures = append(captures, catalog.Capture{Tree: part.Source, At: part.started.At})
		for _, step := range part.steps {
			for _, tree := range step.Trees() {
				captures = append(captures, catalog.Capture{Tree: tree, At: cmp.Or(step.At, part.ended.At), ByAgent: tree != step.Before && tree != step.Git})
			}
		}
		captures = append(captures, catalog.Capture{Tree: part.to, At: part.ended.At, ByAgent: true})
		rounds, err := r.b.roundsAfter(part)
		if err != nil {
			return err
		}
		for _, round := range rounds {
			captures = append(captures, catalog.Capture{Tree: round.Summary.Source, At: round.At})
		}
	}
	r.borrowed, err = r.Borrowed(ctx, r.b.store, r.clones[r.Base].Files, captures)
	return err
}

// dropUnplaced takes out the trees of which nobody noted the branch, since a person may have switched to another: the
// one after the last call, and the one before a call in which Git moved again. They hold none of the agent's changes.
func (d *dispatch) dropUnplaced() {
	for n, step := range d.steps {
		if !step.Git.IsZero() && !step.Before.IsZero() {
			d.steps[n].Before, d.edited = events.Digest{}, true
		}
	}
	if d.notes.Hooked {
		if d.to = d.Source; len(d.steps) > 0 {
			d.to = d.steps[len(d.steps)-1].Source
		}
	}
}

func whyUnrelated(place events.Checkout) string {
	switch {
	case place.Branch != "":
		return "it was on the branch " + place.Branch + ", or had files from there, which may hold other work"
	case place.Head != "":
		return "it was on the commit " + string(place.Head[:min(len(place.Head), 12)]) + ", which may hold other work"
	}
	return "its recording does not say which branch it was on"
}

// placesOf lists where Git stood during some dispatches.
func (r *Range) placesOf(ctx context.Context, parts []dispatch) (places []events.Checkout) {
	for _, part := range parts {
		places = append(places, r.places(ctx, part)...)
	}
	return slices.Compact(places)
}

// places lists where Git stood as a dispatch began, and after each step. A step that began in an unrelated
// place counts as staying there, and one that had such a place's work in its files counts as being there.
func (r *Range) places(ctx context.Context, d dispatch) []events.Checkout {
	holding := func(at events.Checkout, trees ...events.Digest) events.Checkout {
		for _, tree := range trees {
			at = cmp.Or(r.borrowed[tree], at)
		}
		return at
	}
	at := d.notes.Checkout
	places := []events.Checkout{holding(at, d.Source)}
	if !d.notes.Hooked { // Its last tree is no step's.
		places[0] = holding(places[0], d.to)
	}
	for _, step := range d.steps {
		if at = *cmp.Or(step.Checkout, &at); step.BeganOn != nil && r.IsUnrelated(ctx, *step.BeganOn) {
			places = append(places, *step.BeganOn)
		} else {
			places = append(places, holding(at, step.Trees()...))
		}
	}
	return places
}

// holdsNothingElse reports whether a turn stayed on one branch, and neither began nor ended with a line
// that the range lacks. So it is with the first commits of a branch, if just those were cherry-picked.
func (r *Range) holdsNothingElse(ctx context.Context, parts []dispatch, places []events.Checkout) (bool, error) {
	first := places[0]
	if first.Branch == "" || slices.ContainsFunc(places, func(place events.Checkout) bool { return place.Branch != first.Branch }) {
		return false, nil
	}
	fork, _ := git.MergeBase(ctx, r.b.workspace, string(first.Head), string(r.Tip)) // Git may have dropped that commit.
	shared, err := r.clone(ctx, cmp.Or(fork, r.Base))
	if err != nil {
		return false, err
	}
	for _, tree := range []events.Digest{parts[0].Source, parts[len(parts)-1].to} {
		if covered, err := r.Covers(ctx, r.b.store, shared.Files, tree); !covered || err != nil {
			return false, err
		}
	}
	return true, nil
}

// cut keeps the part of a turn that lies between its arrival on the branch and its leaving. It returns
// nothing if the turn changed files outside that part, since its prompt and its answer are then about other work too.
func (r *Range) cut(ctx context.Context, parts []dispatch) []dispatch {
	for n := range parts {
		part := &parts[n]
		places := r.places(ctx, *part)
		first := slices.IndexFunc(places, func(place events.Checkout) bool { return !r.IsUnrelated(ctx, place) })
		if first < 0 || !part.notes.Hooked {
			return nil
		}
		last := first
		for last+1 < len(places) && !r.IsUnrelated(ctx, places[last+1]) {
			last++
		}
		if part.cut = first > 0 || last < len(part.steps); !part.cut {
			continue
		}
		for step := range part.steps {
			at := history.Point{Dispatch: part.ID(), Tool: step + 1}.String()
			if (step < first || step >= last) && slices.ContainsFunc(part.turn.Calls, func(call history.Call) bool { return call.At == at && len(call.Paths) > 0 }) {
				return nil
			}
		}
		if first > 0 {
			part.Source, part.notes.Checkout = part.steps[first-1].Source, places[first]
		}
		if part.to = part.Source; last > first {
			part.to = part.steps[last-1].Source
		}
		part.steps, part.skipped = part.steps[first:last], first
		part.notes.NotCaptured = slices.DeleteFunc(slices.Clone(part.notes.NotCaptured), func(left events.NotCaptured) bool { return left.Path != events.WholeTree })
		part.notes.Commits = slices.DeleteFunc(slices.Clone(part.notes.Commits), func(commit events.Commit) bool { return !r.Has(events.CommitID(commit.ID)) })
	}
	return parts
}
