package stitch

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// tipRoundFile, in the folder of a range's newest own run, holds a [savedRound].
const tipRoundFile = "tip-round"

// A savedRound is one that ran on a range's tip and is in no journal. Keeping it gives the range the same digest next time.
type savedRound struct {
	Round
	Outputs [][]byte
}

// findRounds looks through the range's runs, and the session to which `autocode check` adds.
func (r *Range) findRounds(ctx context.Context, known catalog.Catalog) error {
	if dir, none := known.NewestSession(ctx); none == nil {
		_, _ = r.b.read(dir) // If it is damaged, the checks only run again.
	}
	rounds, err := r.savedRound()
	if err != nil {
		return err
	}
	for _, dir := range slices.Sorted(maps.Keys(r.b.runs)) {
		for _, event := range r.b.runs[dir].rounds() {
			round, err := r.b.roundAt(r.b.runs[dir], event)
			if err != nil {
				return err
			}
			rounds = append(rounds, round)
		}
	}
	slices.SortStableFunc(rounds, func(a, b Round) int { return a.At.Compare(b.At) })
	for _, round := range rounds {
		if r.Latest = &round; round.Summary.Source == r.Tree && round.Summary.SourceAfter == r.Tree {
			r.OnTip = &round
		}
	}
	return nil
}

// addRoundsAfter adds the rounds that followed a dispatch on its tree or on the range's branch.
func (r *Range) addRoundsAfter(d dispatch) error {
	rounds, err := r.b.roundsAfter(d)
	for _, round := range rounds {
		view := round.Summary.Conditions.Git
		switch {
		case err != nil || d.cut || view == nil || r.borrowed[round.Summary.Source].Head != "":
		case round.Summary.Source == d.to && view.Branch == d.turn.LastCheckout().Branch, r.IsWholeBranch(view.Branch):
			err = r.b.addRound(round)
		}
	}
	return err
}

func (r *Range) savedRound() ([]Round, error) {
	var saved savedRound
	if r.home == "" || !sealed.Load(filepath.Join(r.home, tipRoundFile), &saved) {
		return nil, nil
	}
	for _, output := range saved.Outputs {
		if _, err := r.b.store.Put(output); err != nil {
			return nil, err
		}
	}
	return []Round{saved.Round}, nil
}

// EndWith makes a round that has just run on the tip the range's last. Its payloads are in store.
// What its commands wrote went with the scratch workspace. If the checks changed committed files, the round proves nothing.
func (r *Range) EndWith(round Round, store source.Payloads) (err error) {
	saved, changed := savedRound{}, history.NewListing(store)
	trees := []*events.Digest{&round.Summary.SourceAfter}
	for n, receipt := range round.Summary.Receipts {
		output, err := store.Read(receipt.Output)
		if err == nil {
			_, err = r.b.store.Put(output)
		}
		if err != nil {
			return err
		}
		saved.Outputs, trees = append(saved.Outputs, output), append(trees, &round.Summary.Receipts[n].Source)
	}
	for _, tree := range trees {
		if *tree, err = withoutNewFiles(store, r.Tree, *tree); err != nil {
			return err
		}
	}
	unsettled, err := source.Diff(store, round.Summary.Receipts[0].Source, round.Summary.SourceAfter)
	round.Summary.SourceAfter, round.Unproven = r.Tree, len(unsettled) > 0
	for _, tree := range trees {
		if err == nil && *tree != r.Tree {
			err = changed.AddTree(*tree)
		}
	}
	if err != nil {
		return err
	}
	if saved.Round = round; r.home != "" && round.Summary.Verdict == events.Pass && !round.Unproven && len(changed.Payloads) == 0 {
		saved.Summary.Conditions.Git = nil
		_ = sealed.Save(filepath.Join(r.home, tipRoundFile), saved) // Without it the checks only run again.
	}
	r.OnTip, r.Latest = &round, &round
	return errors.Join(history.CopyPayloads(r.b.store, store, changed.Payloads), r.end())
}

func withoutNewFiles(store source.Payloads, before, after events.Digest) (events.Digest, error) {
	changes, err := source.Diff(store, before, after)
	if changes = slices.DeleteFunc(changes, func(change source.Change) bool { return !change.Old.IsFile() }); err != nil || len(changes) == 0 {
		return before, err
	}
	return source.Graft(store, before, changes)
}
