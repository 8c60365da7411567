package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/credit"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// addSessions chooses the turns that did the work, the others of their sessions on the branch, and the undos of them all.
func (r *Range) addSessions(ctx context.Context) {
	sessions := map[string][]Turn{}
	for _, turn := range r.all {
		if r.worked[turn.Position()] {
			sessions[turn.Name] = append(sessions[turn.Name], turn)
		}
	}
	chosen := map[history.Position]bool{}
	for _, turn := range slices.Backward(r.all) {
		target := history.TargetOf(turn.Notes.Operation)
		target.At, _, _ = strings.Cut(target.At, ".")
		if working := sessions[turn.Name]; r.worked[turn.Position()] || chosen[target] || len(working) > 0 && r.accompanies(ctx, turn, working) {
			chosen[turn.original()], r.Turns = true, append(r.Turns, turn)
			for _, dispatch := range turn.Continued {
				chosen[history.Position{Run: turn.Name, At: string(dispatch)}] = true
			}
		}
	}
	slices.Reverse(r.Turns)
}

// accompanies reports whether a turn that has no work in the range was taken on its branch. Working are its session's turns that have, newest first.
func (r *Range) accompanies(ctx context.Context, turn Turn, working []Turn) bool {
	branch, began, tip := turn.Checkout().Branch, turn.Notes.Checkout.Head, r.Commits[0].ID
	if branch == r.Branch && !r.endsBranch && began != "" && git.Reaches(ctx, r.dir, string(began), tip) && (began != tip || len(turn.Paths) > 0) {
		return false // Its work may be in the commits that come after.
	}
	if branch != "" && branch != r.Trunk && (branch == r.Branch && r.Trunk != "" || branch != r.Branch && r.isMerged(ctx, branch)) {
		return true
	}
	// The range is only a stretch of this branch, so the turn must have been taken within it.
	working = slices.DeleteFunc(slices.Clone(working), func(other Turn) bool { return other.Checkout().Branch != branch })
	if branch != r.Branch || len(working) == 0 {
		return false
	}
	return turn.Order < working[0].Order && turn.Order > working[len(working)-1].Order || r.Has(began) ||
		slices.ContainsFunc(working, func(other Turn) bool { return began != "" && other.Notes.Checkout.Head == began })
}

// IsWholeBranch reports whether the range is all of a branch, as far as that has come.
func (r *Range) IsWholeBranch(branch string) bool {
	return branch != "" && branch == r.Branch && r.endsBranch && r.Trunk != "" && r.Trunk != branch
}

// Has reports whether a commit is one of the range's.
func (r *Range) Has(id events.CommitID) bool {
	return slices.ContainsFunc(r.Commits, func(commit credit.Commit) bool { return commit.ID == id })
}

// adds holds all that the commits add.
func (r *Range) adds() credit.Known {
	if r.added == nil {
		r.added = credit.AddedBy(r.Commits)
	}
	return r.added
}

// Covers reports whether the commits add all that one tree has beyond another.
func (r *Range) Covers(ctx context.Context, store source.Payloads, from, to events.Digest) (bool, error) {
	format, err := git.ObjectFormat(ctx, r.dir)
	if err != nil {
		return false, err
	}
	made, err := editsBetween(ctx, store, format, from, to, nil)
	return err == nil && !slices.ContainsFunc(made, func(edit credit.Edit) bool { return !r.adds().Covers(edit) }), err
}

// isMerged reports whether work in the range was done on another branch, and that has nothing which the range lacks, as after a squash merge.
func (r *Range) isMerged(ctx context.Context, branch string) bool {
	merged, known := r.merged[branch]
	if !known {
		at := slices.IndexFunc(r.all, func(turn Turn) bool { return r.worked[turn.Position()] && turn.Checkout().Branch == branch })
		merged = at >= 0 && r.holdsAllOf(ctx, branch, r.all[at])
		r.merged[branch] = merged
	}
	return merged
}

// holdsAllOf is given the branch's newest turn that has work in the range.
func (r *Range) holdsAllOf(ctx context.Context, branch string, newest Turn) bool {
	if newest.Notes.Position != "" { // It came in the history of its whole branch, whose commits may never have got here.
		return r.coversIn(ctx, newest.Dir, func(h *history.History) (from, to events.Digest) { return h.Created().Source, h.FinalTree() })
	}
	turns := slices.DeleteFunc(slices.Clone(r.all), func(turn Turn) bool { return turn.Checkout().Branch != branch })
	tip, first, last := r.Commits[0].ID, turns[len(turns)-1], turns[0]
	head := cmp.Or(git.LastHead(ctx, r.dir, branch), last.Checkout().Head)
	fork, gone := git.MergeBase(ctx, r.dir, string(head), string(tip))
	switch {
	case gone != nil: // Git has dropped the branch's commits, so only the turns' trees can tell.
		return git.Reaches(ctx, r.dir, string(tip), first.Notes.Checkout.Head) &&
			r.coversIn(ctx, last.Dir, func(*history.History) (from, to events.Digest) { return first.From, last.To })
	case fork == head: // One that is still there, and whose commits came before the range, is where the range was begun from.
		return r.Has(head) || !git.HasBranch(ctx, r.dir, branch)
	}
	return r.coversDiff(ctx, r.adds(), fork, head)
}

// coversDiff reports whether all that one commit has beyond another is known. What cannot be read is not.
func (r *Range) coversDiff(ctx context.Context, known credit.Known, from, to events.CommitID) bool {
	covered := true
	err := git.Diff(ctx, r.dir, from, to, func(file git.FilePatch) { covered = covered && known.Covers(credit.OfPatch(file)) })
	return covered && err == nil
}

// coversIn is [Range.Covers] for two trees of the run in dir. What cannot be read is not covered.
func (r *Range) coversIn(ctx context.Context, dir string, trees func(*history.History) (from, to events.Digest)) bool {
	h, err := history.Open(dir)
	if err != nil {
		return false
	}
	defer h.Close()
	from, to := trees(h)
	covered, _ := r.Covers(ctx, h.Store(), from, to)
	return covered
}

// IsUnrelated reports whether a tree that was taken at a place may hold work which is in neither end of the range.
func (r *Range) IsUnrelated(ctx context.Context, at events.Checkout) bool {
	unrelated, known := r.unrelated[at]
	switch {
	case known, at.Branch != "" && at.Branch == r.Branch:
	case at.Branch != "" && at.Branch == r.Trunk && at.Head == "": // It was before the repository's first commit.
	case at.Branch == "" || at.Branch == r.Trunk:
		unrelated = !git.Reaches(ctx, r.dir, r.Right, at.Head) && !git.Reaches(ctx, r.dir, r.Left, at.Head) && !r.wasRebasing(ctx, at)
	default:
		unrelated = !r.isMerged(ctx, at.Branch) && !r.isBeneath(ctx, at)
	}
	r.unrelated[at] = unrelated
	return unrelated
}

// isBeneath reports whether a place is on, or just before, one of the range's own commits that was made on its branch
// and is still there. So it is where the range was begun from that branch, which has gone on since.
func (r *Range) isBeneath(ctx context.Context, at events.Checkout) bool {
	return slices.ContainsFunc(r.Commits, func(commit credit.Commit) bool {
		madeThere := func(turn Turn) bool {
			return turn.Checkout().Branch == at.Branch && slices.Contains(r.Behind[commit.ID], turn.Position())
		}
		return (commit.ID == at.Head || slices.Contains(commit.Parents, at.Head)) && slices.ContainsFunc(r.Turns, madeThere) &&
			git.Reaches(ctx, r.dir, "refs/heads/"+at.Branch, commit.ID)
	})
}

// wasRebasing reports whether a detached HEAD is a commit that the branch had, before a later rebase replaced it.
func (r *Range) wasRebasing(ctx context.Context, at events.Checkout) bool {
	asked := map[events.CommitID]bool{"": true}
	for _, turn := range r.Turns {
		if last := turn.LastCheckout(); at.Branch == "" && last.Branch == r.Branch && r.Branch != "" && !asked[last.Head] {
			if asked[last.Head] = true; git.Reaches(ctx, r.dir, string(last.Head), at.Head) {
				return true
			}
		}
	}
	return false
}
