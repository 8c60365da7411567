package credit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// Commit is a commit with what it changed.
type Commit struct {
	git.CommitInfo
	Edits []Edit
}

// Commits reads the commits that some arguments of `git log` select, newest first.
func Commits(ctx context.Context, dir string, selection ...string) (commits []Commit, err error) {
	err = git.Log(ctx, dir, selection, func(info git.CommitInfo) { commits = append(commits, Commit{CommitInfo: info}) }, func(file git.FilePatch) {
		last := &commits[len(commits)-1]
		last.Edits = append(last.Edits, OfPatch(file))
	})
	return commits, err
}

// Wanted visits marks of which a call has one, if its work is in the commit.
func (c Commit) Wanted(visit func(Mark)) {
	for _, edit := range c.Edits {
		for _, name := range edit.names() {
			path := PathMark(string(name))
			for _, whole := range []Mark{edit.Result, deleted, noLines} {
				visit(path.and(whole))
			}
			for _, line := range edit.Added {
				visit(lineMark(path, line, true))
			}
			for _, line := range edit.Removed {
				visit(lineMark(path, line, false))
			}
		}
		if edit.OldPath == "" {
			for _, sample := range edit.samples() {
				visit(sample)
			}
		}
	}
}

func (e Edit) names() []fsutil.Path {
	if e.OldPath == "" || e.OldPath == e.Path {
		return []fsutil.Path{e.Path}
	}
	return []fsutil.Path{e.Path, e.OldPath}
}

// Call is an agent's call that changed files.
type Call struct {
	Edits []Edit
	// Before and After are where Git stood at its two ends.
	Before, After events.Checkout
	Time          time.Time
}

// Matcher holds commits against calls.
type Matcher struct {
	calls  []Call
	branch string
	read   func(commit events.CommitID, path string) ([]byte, bool)
	// edits holds the calls' edits by path, and created those that made a file.
	edits   map[fsutil.Path][]claim
	created []claim
	// removed holds [removedBy] for each call that has needed it.
	removed map[int]map[Mark]int
}

// A claim is one edit of the call with an index.
type claim struct {
	call int
	*Edit
}

// NewMatcher takes the calls in the order in which they were made, and the commits' branch if that is known.
func NewMatcher(ctx context.Context, calls []Call, branch string, files *git.Files) *Matcher {
	m := &Matcher{calls: calls, branch: branch, edits: map[fsutil.Path][]claim{}, removed: map[int]map[Mark]int{}}
	m.read = func(commit events.CommitID, path string) ([]byte, bool) {
		return files.Read(ctx, commit, path, maxSize)
	}
	for n, call := range calls {
		for at, edit := range call.Edits {
			if m.edits[edit.Path] = append(m.edits[edit.Path], claim{n, &call.Edits[at]}); edit.OldPath == "" {
				m.created = append(m.created, claim{n, &call.Edits[at]})
			}
		}
	}
	return m
}

// Behind returns the indexes of the calls whose work is in a commit, in order.
func (m *Matcher) Behind(commit Commit) (calls []int) {
	for _, edit := range commit.Edits {
		calls = append(calls, m.behindFile(commit, edit)...)
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}

// How near a call is to a commit, going by where Git stood.
const (
	// afterwards is a call that began on the commit itself, and so has no part in it.
	afterwards = iota
	// later ended after the commit was made, if the clocks are right.
	later
	elsewhere
	sameBranch
	// beneath worked on the commit's parent, on its branch.
	beneath
)

func (m *Matcher) nearness(commit Commit, call Call) int {
	onBranch := m.branch == "" || call.After.Branch == m.branch
	switch {
	case call.Before.Head == commit.ID:
		return afterwards
	case call.After.Head == commit.ID && onBranch:
		return beneath
	case call.Time.After(commit.Time.Add(time.Minute)):
		return later
	case onBranch && slices.Contains(commit.Parents, call.After.Head):
		return beneath
	case onBranch:
		return sameBranch
	}
	return elsewhere
}

// behindFile hands each line of a commit's edit to one call: the nearest that wrote it, and of those the latest.
// A call that brought lines from another file, as a rename does, passes them on to those that wrote them there.
func (m *Matcher) behindFile(commit Commit, made Edit) (calls []int) {
	var claims []claim
	for _, name := range made.names() {
		claims = append(claims, m.edits[name]...)
	}
	if made.OldPath == "" {
		claims = append(claims, m.underOtherNames(commit, made)...)
	}
	nearestFirst := func(a, b claim) int {
		return cmp.Or(cmp.Compare(m.nearness(commit, m.calls[b.call]), m.nearness(commit, m.calls[a.call])), cmp.Compare(b.call, a.call))
	}
	slices.SortFunc(claims, nearestFirst)
	left := unclaimed{edit: made, added: countOf(made.Added), removed: countOf(made.Removed), parent: sync.OnceValue(func() map[Mark]int {
		if made.OldPath == "" || len(commit.Parents) == 0 {
			return nil
		}
		content, _ := m.read(commit.Parents[0], string(made.OldPath))
		return countOf(sideOf(slices.Collect(strings.Lines(string(content)))).lines)
	})}
	for len(claims) > 0 {
		each := claims[0]
		claims = claims[1:]
		near := m.nearness(commit, m.calls[each.call])
		if near == afterwards {
			continue
		}
		taken, ok := left.take(*each.Edit, near == beneath)
		if !ok {
			continue
		}
		if calls = append(calls, each.call); len(taken) == 0 {
			continue
		}
		for _, from := range m.sourcesOf(each) {
			left.giveBack(taken, from.Removed)
			for _, earlier := range m.edits[from.Path] {
				if earlier.call < each.call && len(earlier.Added) > 0 && !slices.Contains(claims, earlier) {
					claims = append(claims, earlier)
				}
			}
			slices.SortFunc(claims, nearestFirst)
		}
	}
	return calls
}

// sourcesOf returns the edits of the same call that removed at least half of the lines that a claim added, or plenty.
func (m *Matcher) sourcesOf(c claim) (sources []Edit) {
	edits := m.calls[c.call].Edits
	lines, added := c.telling()
	if !added || len(edits) == 1 {
		return nil
	}
	if m.removed[c.call] == nil {
		m.removed[c.call] = removedBy(edits)
	}
	moved, letters := map[int]int{}, map[int]int{}
	for _, line := range lines {
		if at, found := m.removed[c.call][line.Text]; found {
			moved[at], letters[at] = moved[at]+1, letters[at]+line.Letters
		}
	}
	for _, at := range slices.Sorted(maps.Keys(moved)) {
		if at != several && (2*moved[at] >= len(lines)-moved[several] || letters[at] >= plenty) {
			sources = append(sources, edits[at])
		}
	}
	return sources
}

// several stands for a line that was removed from more than one file, and so says nothing of where it went.
const several = -1

// removedBy gives the index of the edit that removed each line.
func removedBy(edits []Edit) map[Mark]int {
	by := map[Mark]int{}
	for at, edit := range edits {
		for _, line := range edit.Removed {
			if other, found := by[line.Text]; found && other != at {
				by[line.Text] = several
			} else {
				by[line.Text] = at
			}
		}
	}
	return by
}

// underOtherNames finds the calls that made a commit's new file under a name that was never committed.
func (m *Matcher) underOtherNames(commit Commit, made Edit) (claims []claim) {
	lines := countOf(made.Added)
	for _, each := range m.created {
		if len(each.Added) > 2*len(made.Added) || len(made.Added) > 2*len(each.Added) || each.Path == made.Path {
			continue
		}
		shared := 0
		for _, line := range each.Added {
			shared += min(lines[line.Text], 1)
		}
		if shared > 0 && 2*shared >= max(len(each.Added), len(made.Added)) {
			_, committed := m.read(commit.ID, string(each.Path))
			if !committed && m.nearness(commit, m.calls[each.call]) > later {
				claims = append(claims, each)
			}
		}
	}
	return claims
}

func countOf(lines []Line) map[Mark]int {
	counts := make(map[Mark]int, len(lines))
	for _, line := range lines {
		counts[line.Text]++
	}
	return counts
}

// unclaimed is what no call has yet been given of a commit's edit.
type unclaimed struct {
	edit           Edit
	added, removed map[Mark]int
	// whole says that a call has been credited with the result.
	whole bool
	// parent counts the lines of the file before the commit.
	parent func() map[Mark]int
	places map[Line]bool
}

// plenty is how many letters show by themselves that a call's work is there, however much of it is not.
const plenty = 60

// take reports whether a call's edit is in the commit's, and if so gives it its lines. With Git's
// word for it one line will do. Otherwise half must be there, and be new to the file or have their old neighbours.
func (u *unclaimed) take(edit Edit, vouched bool) (taken map[Mark]int, ok bool) {
	lines, added := edit.telling()
	counts, all := u.removed, len(u.edit.Removed)
	if added {
		counts, all = u.added, len(u.edit.Added)
	}
	taken = map[Mark]int{}
	found, letters := 0, 0
	for _, line := range lines {
		if counts[line.Text] > 0 && (vouched || !added || u.inPlace(line) || line.Letters > 0 && u.parent()[line.Text] == 0) {
			counts[line.Text]--
			taken[line.Text]++
			found, letters = found+1, letters+line.Letters
		}
	}
	renamed := edit.Result == deleted && edit.Path != u.edit.Path
	whole := (edit.Result == u.edit.Result || renamed) && !u.whole
	if u.whole = u.whole || whole; whole || vouched && len(lines) == 0 {
		return taken, true
	}
	if found > 0 && (vouched || 2*found >= min(len(lines), all) || letters >= plenty) {
		return taken, true
	}
	for text, count := range taken {
		counts[text] += count
	}
	return nil, false
}

// giveBack frees those of the added lines that a call took and had only moved.
func (u *unclaimed) giveBack(taken map[Mark]int, moved []Line) {
	for _, line := range moved {
		if taken[line.Text] > 0 {
			taken[line.Text]--
			u.added[line.Text]++
		}
	}
}

// inPlace reports whether the commit added a line between the same two others.
func (u *unclaimed) inPlace(line Line) bool {
	if u.places == nil {
		u.places = make(map[Line]bool, len(u.edit.Added))
		for _, each := range u.edit.Added {
			u.places[each] = true
		}
	}
	return u.places[line]
}

// Known holds what some edits added.
type Known map[Mark]bool

// AddedBy returns all that some commits added.
func AddedBy(commits []Commit) Known {
	known := Known{}
	for _, commit := range commits {
		for _, edit := range commit.Edits {
			known.add(edit)
		}
	}
	return known
}

// Brought returns the marks by which [Known] knows the new content of some edits: each added line that has a letter,
// and each file as a whole, which is all there is of one that is not text.
func Brought(edits ...Edit) (marks []Mark) {
	for _, edit := range edits {
		path := PathMark(string(edit.Path))
		if edit.Result != deleted && (len(edit.Added) > 0 || len(edit.Removed) == 0) {
			marks = append(marks, path.and(edit.Result))
		}
		for _, line := range edit.Added {
			if line.Letters > 0 {
				marks = append(marks, lineMark(path, line, true))
			}
		}
	}
	return marks
}

func (k Known) add(edit Edit) {
	for _, name := range edit.names() {
		path := PathMark(string(name))
		k[path], k[path.and(edit.Result)] = true, true
		for _, line := range edit.Added {
			k[lineMark(path, line, true)] = true
		}
	}
}

// Covers reports whether an edit brings nothing that is not known.
func (k Known) Covers(edit Edit) bool {
	path := PathMark(string(edit.Path))
	if k[path.and(edit.Result)] || edit.Result == deleted {
		return true
	}
	unknown := func(line Line) bool { return !k[lineMark(path, line, true)] }
	return k[path] && len(edit.Added)+len(edit.Removed) > 0 && !slices.ContainsFunc(edit.Added, unknown)
}
