package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/read/credit"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// Range is some commits, and the turns that are their history.
type Range struct {
	git.Range
	// Commits and Turns are newest first.
	Commits []credit.Commit
	Turns   []Turn
	// Damaged stand for the runs that cannot be read.
	Damaged []Turn
	// Behind holds the positions of the turns whose work is in each commit.
	Behind map[events.CommitID][]history.Position
	// Branch is the one that the right end names, and Trunk that of the left. Either may be empty.
	Branch, Trunk string

	dir string
	// all are the turns of every run that may have a part in it, newest first.
	all []Turn
	// worked holds the turns in Behind, and those that made one of the commits.
	worked map[history.Position]bool
	// endsBranch says that Branch has no commit after the range's.
	endsBranch bool
	// These hold answers that have been worked out.
	merged    map[string]bool
	unrelated map[events.Checkout]bool
	added     credit.Known
}

// IsRange reports whether text is written as a range of commits.
func IsRange(text string) bool {
	_, ok := git.ParseRange(text)
	return ok
}

// Range finds the turns whose work is in the commits A..B, and the other turns of their sessions on that branch.
func (c Catalog) Range(ctx context.Context, text string) (*Range, error) {
	ends, ok := git.ParseRange(text)
	if !ok {
		return nil, fmt.Errorf("%q is no range; give two Git revisions, as in main..HEAD", text)
	}
	r, err := c.behind(ctx, ends, "--end-of-options", ends.String())
	if err != nil {
		return nil, err
	}
	if len(r.Commits) > 0 && r.Branch != "" {
		r.endsBranch = !strings.ContainsAny(ends.Right, "~^") && (ends.Right == "HEAD" || ends.Right == r.Branch || git.LastHead(ctx, r.dir, r.Branch) == r.Commits[0].ID)
	}
	made := map[string]bool{}
	for _, commit := range r.Commits {
		made[string(commit.ID)] = true
	}
	for _, turn := range r.all {
		if slices.ContainsFunc(turn.Notes.Commits, func(commit events.Commit) bool { return made[commit.ID] }) {
			r.worked[turn.Position()] = true
		}
	}
	r.addSessions(ctx)
	return r, ctx.Err()
}

// commit finds the turns whose work is in one commit or, for a merge, in those that it brought in.
func (c Catalog) commit(ctx context.Context, revision string) (*Range, error) {
	r, err := c.behind(ctx, git.Range{Right: revision}, "--max-count=1", "--end-of-options", revision+"^{commit}")
	if err == nil && len(r.Commits[0].Parents) > 1 {
		merge := r.Commits[0]
		ends := git.Range{Left: string(merge.Parents[0]), Right: string(merge.ID)}
		r, err = c.behind(ctx, ends, ends.String())
	}
	if err != nil {
		return nil, err
	}
	r.Turns = slices.DeleteFunc(r.all, func(turn Turn) bool { return !r.worked[turn.Position()] })
	return r, nil
}

// behind reads the commits that a selection of `git log` gives, and finds the turns whose work is in them.
func (c Catalog) behind(ctx context.Context, ends git.Range, selection ...string) (_ *Range, err error) {
	if !git.IsRepository(c.workspace) {
		return nil, fmt.Errorf("%s is not the top of a Git repository, so it has no commits", c.workspace)
	}
	r := &Range{Range: ends, dir: c.workspace, Behind: map[events.CommitID][]history.Position{}, worked: map[history.Position]bool{}}
	r.merged, r.unrelated = map[string]bool{}, map[events.Checkout]bool{}
	var group sync.WaitGroup
	group.Go(func() { r.Commits, err = credit.Commits(ctx, r.dir, selection...) })
	group.Go(func() { r.Branch, r.Trunk = git.BranchOf(ctx, r.dir, ends.Right), git.BranchOf(ctx, r.dir, ends.Left) })
	known := c.index(ctx)
	if group.Wait(); err != nil || len(r.Commits) == 0 {
		// Git's own complaint names neither end.
		for _, end := range []string{cmp.Or(ends.Left, ends.Right), ends.Right} {
			if _, err := git.ResolveCommit(ctx, r.dir, end); err != nil {
				return nil, err
			}
		}
		return r, err
	}
	made, err := c.gather(ctx, r, known)
	if err != nil {
		return nil, err
	}
	r.match(ctx, made)
	return r, ctx.Err()
}

// gather reads the runs that may have a part in a range, the undos of those, and the runs whose lines they moved.
// It returns their edits by their folders.
func (c Catalog) gather(ctx context.Context, r *Range, known index) (map[string]edits, error) {
	wanted, made := markSet{}, map[string]edits{}
	for _, commit := range r.Commits {
		commit.Wanted(wanted.add)
		wanted.add(commitMark(string(commit.ID)))
	}
	reader := c.newEditReader(ctx)
	defer reader.close()
	entries, err := c.taskRuns()
	for entries = append(entries, known.with(wanted)...); len(entries) > 0; {
		turns, changed := make([][]Turn, len(entries)), make([]edits, len(entries))
		onEveryCore(len(entries), func(n int) {
			var err error
			if turns[n], err = c.turnsOf(ctx, entries[n]); err == nil {
				changed[n], err = reader.of(ctx, entries[n].Dir, turns[n])
			}
			if err != nil {
				turns[n] = c.damaged(entries[n], err)
			}
		})
		wanted = markSet{}
		for n, entry := range entries {
			if made[entry.Dir] = changed[n]; changed[n] == nil {
				r.Damaged = append(r.Damaged, turns[n]...)
			} else {
				r.all = append(r.all, turns[n]...)
			}
			wanted.add(targetMark(entry.Name))
			for _, call := range changed[n] {
				credit.MovedFrom(call, wanted.add)
			}
		}
		entries = slices.DeleteFunc(known.with(wanted), func(entry Entry) bool {
			_, read := made[entry.Dir]
			return read
		})
	}
	markUndone(newestFirst(r.all), slices.DeleteFunc(slices.Clone(r.all), func(turn Turn) bool { return turn.Notes.Operation.Kind == "" }))
	r.all = withoutCopies(r.all)
	return made, err
}

// match finds the turns whose work is in each commit.
func (r *Range) match(ctx context.Context, made map[string]edits) {
	var calls []credit.Call
	var owners []history.Position
	for _, turn := range slices.Backward(r.all) {
		before := turn.Notes.Checkout
		for _, call := range turn.Work() {
			if len(call.Paths) > 0 && !turn.UndoneCalls[call.At] && !turn.TakesBack() {
				calls = append(calls, credit.Call{Edits: made[turn.Dir][editsKey(call)], Before: before, After: call.Checkout, Time: cmp.Or(call.Time, turn.At)})
				owners = append(owners, turn.Position())
			}
			before = call.Checkout
		}
	}
	files := git.FilesIn(r.dir)
	defer files.Close()
	matcher := credit.NewMatcher(ctx, calls, r.Branch, files)
	for _, commit := range r.Commits {
		for _, call := range matcher.Behind(commit) {
			r.Behind[commit.ID], r.worked[owners[call]] = append(r.Behind[commit.ID], owners[call]), true
		}
		r.Behind[commit.ID] = slices.Compact(r.Behind[commit.ID])
	}
}
