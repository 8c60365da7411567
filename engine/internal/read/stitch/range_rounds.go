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

// addRoundsAfter adds the rounds that followed a dispatch on its tree or on the range's branch, but for the one that ends the range.
func (r *Range) addRoundsAfter(d dispatch) error {
	rounds, err := r.b.roundsAfter(d)
	for _, round := range rounds {
		view := round.Summary.Conditions.Git
		switch {
		case err != nil || d.cut || view == nil || r.OnTip != nil && round.At.Equal(r.OnTip.At):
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
func (r *Range) EndWith(round Round, store source.Payloads) error {
	saved, trees := savedRound{Round: round}, history.NewListing(store)
	saved.Summary.Conditions.Git = nil
	for _, receipt := range round.Summary.Receipts {
		output, err := store.Read(receipt.Output)
		if err == nil {
			_, err = r.b.store.Put(output)
		}
		if err == nil && receipt.Source != r.Tree { // The set-up, or a check before this one, changed files.
			err = trees.AddTree(receipt.Source)
		}
		if err != nil {
			return err
		}
		saved.Outputs = append(saved.Outputs, output)
	}
	err := history.CopyPayloads(r.b.store, store, trees.Payloads)
	if r.home != "" && round.Summary.Verdict == events.Pass && len(trees.Payloads) == 0 {
		_ = sealed.Save(filepath.Join(r.home, tipRoundFile), saved) // Without it the checks only run again.
	}
	r.OnTip, r.Latest = &round, &round
	return errors.Join(err, r.end())
}
