package stitch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Range is the history of some commits. It begins on their merge base's tree, and ends on the tip's.
type Range struct {
	// History is replaced when a round is added. Closing it closes the range.
	History *history.History
	*catalog.Range
	// LeftOut names the turns that are missing from the history, wholly or in part.
	LeftOut []LeftOut
	// Base and Tip are the commits at its ends. View is what Git shows in a clone of the tip.
	Base, Tip events.CommitID
	View      *events.GitView
	// Tree is the tip's. OnTip is the latest round on that tree, and Latest the latest on any; either may be nil.
	Tree          events.Digest
	OnTip, Latest *Round

	b      *builder
	text   string
	cloner *git.Cloner
	clones map[events.CommitID]git.Clone
	// borrowed holds the trees that have an unrelated branch's work, and where that is from.
	borrowed map[events.Digest]events.Checkout
	// body holds the events before the tip, and home is the folder of the newest own session among the turns.
	body []events.Event
	home string
}

// LeftOut is a turn that a range's history lacks, because it was taken on an unrelated branch or is damaged.
type LeftOut struct {
	Position history.Position `json:"position"`
	Why      string           `json:"why"`
	// Partly says that only the calls which it made elsewhere are missing.
	Partly bool `json:"partly,omitempty"`
}

func (l LeftOut) String() string {
	if l.Partly {
		return fmt.Sprintf("some calls of %s are left out: %s", l.Position, l.Why)
	}
	return fmt.Sprintf("%s is left out: %s", l.Position, l.Why)
}

// OfRange joins the turns that are the history of the commits A..B.
func OfRange(ctx context.Context, known catalog.Catalog, text string, host caller.Host) (_ *Range, err error) {
	r := &Range{text: text, clones: map[events.CommitID]git.Clone{}}
	if r.Range, err = known.Range(ctx, text); err != nil {
		return nil, err
	} else if len(r.Commits) == 0 {
		return nil, fmt.Errorf("%s has no commits; commit the work first, or name where its branch began", text)
	} else if len(r.Turns) == 0 {
		return nil, fmt.Errorf("no recorded turn has work in %s; `autocode pull` fetches what others have pushed", text)
	}
	if r.b, err = newBuilder(known.Worktree(), host); err != nil {
		return nil, err
	}
	if err := r.build(ctx, known); err != nil {
		return nil, errors.Join(err, r.b.Close())
	}
	for _, left := range r.LeftOut {
		host.Observer.Warn("%s", left)
	}
	return r, nil
}

func (r *Range) build(ctx context.Context, known catalog.Catalog) (err error) {
	b := r.b
	if err := r.readEnds(ctx); err != nil {
		return err
	}
	parts, err := r.choose(ctx)
	if err != nil {
		return err
	} else if len(parts) == 0 {
		return fmt.Errorf("no turn of %s can be part of its history: %s", r.text, r.LeftOut[0])
	}
	created, err := r.firstEvent(ctx, parts)
	if err != nil {
		return err
	}
	if err := b.begin(parts[0].started.At, created); err != nil {
		return err
	}
	if err := r.findRounds(ctx, known); err != nil {
		return err
	}
	for _, part := range parts {
		if err := errors.Join(b.add(part), ctx.Err()); err != nil {
			return err
		}
		if err := r.addRoundsAfter(part); err != nil {
			return err
		}
	}
	r.body = b.draft.Events
	return r.end()
}

// readEnds stores the trees of the two commits.
func (r *Range) readEnds(ctx context.Context) (err error) {
	dir, newest := r.b.workspace, r.Turns[0]
	r.Tip = r.Commits[0].ID
	if r.Base, err = git.MergeBase(ctx, dir, r.Left, string(r.Tip)); err != nil {
		return err
	}
	// The cloner keeps the store, so that must have every run first.
	for _, turn := range r.Turns {
		if _, err := r.b.read(turn.Dir); err != nil {
			return fmt.Errorf("read %s: %w", turn.Name, err)
		}
	}
	if r.cloner, err = git.NewCloner(ctx, dir, r.b.store, newest.To, nil); err != nil {
		return err
	}
	base, err := r.clone(ctx, r.Base)
	if err != nil {
		return err
	}
	tip, err := r.clone(ctx, r.Tip)
	if err == nil {
		r.Tree, r.View = tip.Files, r.cloner.ViewOf(ctx, r.Tip, tip, r.Branch, r.Base, base)
	}
	return err
}

// clone stores a commit's files, but for those that the configuration excludes from all recording.
func (r *Range) clone(ctx context.Context, id events.CommitID) (clone git.Clone, err error) {
	if clone, known := r.clones[id]; known {
		return clone, nil
	}
	if err := git.Fetch(ctx, r.b.workspace, id); err != nil {
		return clone, err
	}
	clone, err = r.cloner.Clone(ctx, id)
	for _, tree := range []*events.Digest{&clone.Files, &clone.Tracked} {
		if err == nil && len(r.b.settings.Policy.Exclude) > 0 {
			*tree, err = without(r.b.store, *tree, r.b.settings.Policy.Exclude)
		}
	}
	r.clones[id] = clone
	return clone, err
}

func without(store source.Payloads, tree events.Digest, patterns []string) (events.Digest, error) {
	globs, err := source.NewGlobs(patterns)
	if err != nil {
		return tree, err
	}
	var gone []source.Change
	err = source.Walk(store, tree, func(path string, entry events.TreeEntry) error {
		if entry.IsFile() && globs.Match(path) {
			gone = append(gone, source.Change{Path: path})
		}
		return nil
	})
	if err != nil {
		return tree, err
	}
	return source.Graft(store, tree, gone)
}

func (r *Range) firstEvent(ctx context.Context, parts []dispatch) (created *events.RunCreated, err error) {
	created = r.b.firstEvent(parts[0].turn, r.clones[r.Base].Files)
	created.Git, created.Range = &events.Baseline{Head: r.Base}, &events.Range{Tip: r.Tip}
	if created.Git.ObjectFormat, err = git.ObjectFormat(ctx, r.b.workspace); err != nil {
		return nil, err
	}
	var turns []catalog.Turn
	ids := map[history.Position]events.DispatchID{}
	for n, part := range parts {
		if !part.notes.Continues {
			turns, ids[part.turn.Position()] = append(turns, part.turn), events.Dispatch{Stage: events.StageTurn, Occurrence: n + 1}.ID()
		}
		if part.run.own {
			r.home = part.turn.Dir
		}
	}
	for _, commit := range slices.Backward(r.Commits) {
		listed := events.RangeCommit{Commit: events.Commit{ID: string(commit.ID), Subject: fmt.Sprintf("%.200s", commit.Subject)}}
		for _, position := range r.Behind[commit.ID] {
			if id := ids[position]; id != "" && !slices.Contains(listed.Turns, id) {
				listed.Turns = append(listed.Turns, id)
			}
		}
		created.Range.Commits = append(created.Range.Commits, listed)
	}
	created.Policy.Setup, created.Dependencies, err = r.b.environment(turns)
	return created, err
}

// end puts the tip after the turns, with its round if there is one.
func (r *Range) end() (err error) {
	b := r.b
	if b.draft, err = history.NewDraft(r.body); err != nil {
		return err
	}
	switch last := r.body[len(r.body)-1]; {
	case r.OnTip == nil:
		err = b.moveTo(slices.MaxFunc([]time.Time{r.Commits[0].Time, last.At}, time.Time.Compare), r.Tree)
	case last.Data.Type() != events.TypeChecksFinished || !last.At.Equal(r.OnTip.At):
		round := *r.OnTip
		round.Summary.Conditions.Git = r.View
		err = b.addRound(round)
	}
	r.History = b.history(b.draft.Events, r.text)
	return err
}

// Expecting returns the range's history with a decision's commands as those of its first event. It needs no Close.
func (r *Range) Expecting(decision *events.DecisionMade) (*history.History, error) {
	draft, err := history.NewDraft(nil)
	if err == nil {
		err = draft.Accept(r.History.Created().After(decision))
	}
	for _, event := range r.History.Events()[1:] {
		if err == nil {
			err = draft.Accept(event.Data)
		}
	}
	if err != nil {
		return nil, err
	}
	return r.b.history(draft.Events, r.text), nil
}
