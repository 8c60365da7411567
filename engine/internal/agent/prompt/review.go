package prompt

import (
	"cmp"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Change is the run's work so far. A reviewer may have no shell with which to ask Git.
func (f *facts) Change() (*change, error) {
	var committed events.Digest
	if began := f.Created.Git; began != nil && began.Head != events.CommitID(f.git("rev-parse", "HEAD")) {
		committed = f.view("").Head
	}
	return describe(f.store, f.Created.Source, f.Source, committed, changeQuoted)
}

// latestWork is what a review that has no build before it is shown. Either part may be nil.
type latestWork struct {
	Branch      string
	Uncommitted *change
	// Commits lists those that make up Committed: the branch's own, or else the latest.
	Commits   string
	Committed *change
}

// LatestWork is nil where there is no repository that Git can read.
func (f *facts) LatestWork() (_ *latestWork, err error) {
	base := f.branchPoint()
	view := f.view(base)
	if view.Index.IsZero() {
		return nil, nil
	}
	work := &latestWork{Branch: view.Branch}
	room := changeQuoted
	if work.Uncommitted, err = describe(f.store, view.Head, f.Source, events.Digest{}, room*3/4); err != nil || view.Head.IsZero() {
		return work, err
	}
	commits := "HEAD"
	if base != "" {
		commits = string(base) + "..HEAD"
	}
	if work.Uncommitted != nil {
		room -= len(work.Uncommitted.Patch)
	}
	work.Commits = f.git("log", "--no-show-signature", "--max-count=50", "--format=%h %s", commits, "--")
	work.Committed, err = describe(f.store, view.Base, view.Head, events.Digest{}, room)
	return work, err
}

// branchPoint returns the commit at which HEAD left the main branch or, on that branch, its first parent.
func (f *facts) branchPoint() events.CommitID {
	head, nearest := f.git("rev-parse", "HEAD"), ""
	var mains []string
	for _, name := range []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"} {
		if id := f.git("rev-parse", "--quiet", "--verify", name+"^{commit}"); id != "" && id != head {
			mains = append(mains, id)
		} else if id != "" && strings.HasPrefix(name, "origin/") { // All is pushed, so the local branches say nothing more.
			mains = nil
			break
		}
	}
	if len(mains) > 0 {
		nearest = strings.TrimSuffix(f.git(append([]string{"merge-base", "HEAD"}, mains...)...), head)
	}
	return events.CommitID(cmp.Or(nearest, f.git("rev-parse", "--quiet", "--verify", "HEAD^")))
}

// view returns the trees of HEAD and of base. They only add to a prompt, so it is empty if Git cannot say.
func (f *facts) view(base events.CommitID) events.GitView {
	exclude, err := source.NewGlobs(f.Created.Policy.Exclude)
	if err != nil || !git.IsRepository(f.workspace) {
		return events.GitView{}
	}
	view, err := new(git.Viewer).View(f.ctx, git.Checkout{Dir: f.workspace, Store: f.store, Source: f.Source, Base: base, Exclude: exclude})
	if err != nil {
		return events.GitView{}
	}
	return *view
}

// git returns what a Git command prints in the workspace, or nothing if it fails.
func (f *facts) git(args ...string) string {
	printed, err := git.Command(f.ctx, f.workspace, args...).Output()
	if err != nil {
		return ""
	}
	return strings.ToValidUTF8(strings.TrimSpace(string(printed)), "\uFFFD")
}
