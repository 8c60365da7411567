package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/stitch"
	"github.com/autocode/autocode/engine/internal/tree/git"
)

// IsRange reports whether text is written as a range of commits, A..B.
func IsRange(text string) bool { return catalog.IsRange(text) }

// IsCommit reports whether text names a commit of a workspace's repository.
func IsCommit(ctx context.Context, workspace, text string) bool {
	_, err := git.ResolveCommit(ctx, workspace, text)
	return err == nil && git.IsRepository(workspace)
}

// OpenRange returns one history of the commits A..B of a workspace: from their merge base's tree, through the turns
// of all sessions that worked on them, to the tip's tree. The observer is warned of each turn that is left out.
func OpenRange(ctx context.Context, workspace, commits string, host Host) (*History, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	r, err := stitch.OfRange(ctx, known, commits, host)
	if err != nil {
		return nil, err
	}
	return &History{inner: r.History, commits: r}, nil
}

// IsRange reports whether [OpenRange] made the history.
func (h *History) IsRange() bool { return h.commits != nil }

// Original returns the position that a point had in its own session, if the history is made of several. It is zero otherwise.
func (h *History) Original(point Point) Position { return h.inner.Original(point) }

// FindByCommit returns the SOURCE of the newest history that ends on a commit's files, or "" if none does. That is the
// folder of a run, a session or an import. If none of those ends with checks, it is the range from base to the commit,
// provided that checks have passed there, as after a [Push]. Base defaults to the default branch of origin.
func FindByCommit(ctx context.Context, workspace, revision, base string, host Host) (string, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return "", err
	}
	dir, checked, err := known.EndingOn(ctx, revision)
	if checked || err != nil {
		return dir, err
	}
	for _, base := range []string{base, "origin/HEAD", "origin/main", "origin/master"} {
		if base == "" || !IsCommit(ctx, workspace, base) {
			continue
		}
		commits := base + ".." + revision
		if h, err := OpenRange(ctx, workspace, commits, host); err == nil {
			defer h.Close()
			if round := h.inner.LastRound(); round != nil && round.SourceAfter == h.inner.FinalTree() {
				return commits, nil
			}
		}
		break
	}
	return dir, ctx.Err()
}

// DescribeOriginal is [History.Describe], but names a point as [History.Original] does where it can.
func (h *History) DescribeOriginal(point Point) string { return h.inner.DescribeOriginal(point) }
