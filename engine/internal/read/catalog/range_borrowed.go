package catalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/read/credit"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Capture is one of the trees in a range's turns.
type Capture struct {
	Tree events.Digest
	At   time.Time
	// ByAgent says that an agent's call made it from the tree before.
	ByAgent bool
}

// Borrowed finds the trees that hold work of an unrelated branch without having been taken there, and says where each has
// it from. That happens in a merge that is then aborted or reset, and on a branch that was begun from the wrong one.
// Base is the tree of the range's merge base, and the captures are oldest first.
func (r *Range) Borrowed(ctx context.Context, store source.Payloads, base events.Digest, captures []Capture) (map[events.Digest]events.Checkout, error) {
	format, err := git.ObjectFormat(ctx, r.dir)
	if err != nil {
		return nil, err
	}
	between := func(from, to events.Digest, paths []string) ([]credit.Edit, error) {
		return editsBetween(ctx, store, format, from, to, paths)
	}
	arrived, err := r.arrivals(between, base, captures)
	if err != nil || len(arrived) == 0 {
		return nil, err
	}
	lenders, err := r.lenders(ctx, arrived)
	if err != nil || len(lenders) == 0 {
		return nil, err
	}
	borrowed, paths := map[events.Digest]events.Checkout{}, arrived.paths()
	// Most calls change nothing, and most turns begin where the last one ended.
	for _, capture := range slices.CompactFunc(slices.Clone(captures), func(a, b Capture) bool { return a.Tree == b.Tree }) {
		edits, err := between(base, capture.Tree, paths)
		if err != nil {
			return nil, err
		}
		for _, mark := range credit.Brought(edits...) {
			if lender, found := lenders[mark]; found {
				borrowed[capture.Tree] = lender
			}
		}
	}
	return borrowed, nil
}

// arrivals holds the lines that Git or a person brought into the files, and that neither end of the range has.
type arrivals map[credit.Mark]arrival

type arrival struct {
	path  string
	first time.Time
}

func (a arrivals) paths() []string {
	paths := map[string]bool{}
	for _, each := range a {
		paths[each.path] = true
	}
	return slices.Sorted(maps.Keys(paths))
}

func (r *Range) arrivals(between func(from, to events.Digest, paths []string) ([]credit.Edit, error), base events.Digest, captures []Capture) (arrivals, error) {
	arrived, before := arrivals{}, base
	for _, capture := range captures {
		from := before
		if before = capture.Tree; capture.ByAgent {
			continue
		}
		edits, err := between(from, capture.Tree, nil)
		if err != nil {
			return nil, err
		}
		fresh := arrivals{}
		for _, edit := range edits {
			for _, mark := range credit.Brought(edit) {
				if _, seen := arrived[mark]; !seen && !r.adds()[mark] {
					fresh[mark] = arrival{string(edit.Path), capture.At}
				}
			}
		}
		if len(fresh) == 0 {
			continue
		} else if edits, err = between(base, capture.Tree, fresh.paths()); err != nil {
			return nil, err
		}
		for _, mark := range credit.Brought(edits...) {
			if each, found := fresh[mark]; found {
				arrived[mark] = each
			}
		}
	}
	return arrived, nil
}

// lenders returns, for each line that an unrelated local branch had before it arrived, that branch and its commit.
func (r *Range) lenders(ctx context.Context, arrived arrivals) (map[credit.Mark]events.Checkout, error) {
	own := r.ownBranches(ctx)
	commits, err := credit.Commits(ctx, r.dir, git.OnOtherBranches(ctx, r.dir, r.Range, r.Trunk, own, arrived.paths())...)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	// Another branch may have copies of this one's commits, as a backup does, or the originals of those that were picked.
	ours := git.MadeOn(ctx, r.dir, own)
	for _, commit := range r.Commits {
		ours[commit.Identity()] = true
	}
	lenders, taken := map[credit.Mark]events.Checkout{}, map[string]takenWork{}
	for _, commit := range commits {
		lent := slices.DeleteFunc(credit.Brought(commit.Edits...), func(mark credit.Mark) bool {
			each, found := arrived[mark]
			return !found || commit.Authored.After(each.first)
		})
		if len(lent) == 0 || ours[commit.Identity()] {
			continue
		}
		var lender events.Checkout
		for _, branch := range git.BranchesWith(ctx, r.dir, commit.ID) {
			if _, known := taken[branch]; !known {
				taken[branch] = r.takenFrom(ctx, branch)
			}
			if lender = (events.Checkout{Branch: branch, Head: commit.ID}); taken[branch].includes(commit) || !r.IsUnrelated(ctx, lender) {
				lent = nil
			}
		}
		for _, mark := range lent {
			lenders[mark] = lender
		}
	}
	return lenders, ctx.Err()
}

// ownBranches lists those on which the range's work was done.
func (r *Range) ownBranches(ctx context.Context) []string {
	own := map[string]bool{r.Branch: true}
	for _, turn := range r.Turns {
		if at := turn.Checkout(); at.Branch != r.Trunk && !r.IsUnrelated(ctx, at) {
			own[at.Branch] = true
		}
	}
	delete(own, "")
	return slices.Sorted(maps.Keys(own))
}

// takenWork says how much of a branch the range's tip has got by other commits, as by a squash merge.
type takenWork struct {
	// added is all that the tip's commits have added since they parted from the branch.
	added credit.Known
	whole bool
}

// takenFrom counts nothing as taken that Git cannot compare.
func (r *Range) takenFrom(ctx context.Context, branch string) takenWork {
	tip, head := r.Commits[0].ID, git.LastHead(ctx, r.dir, branch)
	fork, err := git.MergeBase(ctx, r.dir, string(head), string(tip))
	if err != nil {
		return takenWork{}
	}
	since, _ := credit.Commits(ctx, r.dir, git.Range{Left: string(fork), Right: string(tip)}.String()) // Those before an error still count.
	added := credit.AddedBy(since)
	return takenWork{added, r.coversDiff(ctx, added, fork, head)}
}

// includes asks for only half of a commit's lines, since resolving a conflict may have changed the others.
func (t takenWork) includes(commit credit.Commit) bool {
	marks := credit.Brought(commit.Edits...)
	all := len(marks)
	return t.whole || 2*len(slices.DeleteFunc(marks, func(mark credit.Mark) bool { return t.added[mark] })) <= all
}
