package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Range is the commits that one revision has and another lacks.
type Range struct{ Left, Right string }

// ParseRange reads A..B, in which either end may be left out for HEAD. It takes no path, such as ../file, for one.
func ParseRange(text string) (r Range, ok bool) {
	r.Left, r.Right, ok = strings.Cut(text, "..")
	r.Right = strings.TrimPrefix(r.Right, ".") // Both spellings count from the merge base.
	if !ok || r.Left+r.Right == "" || strings.HasSuffix(r.Left, "/") || strings.HasPrefix(r.Right, "/") {
		return Range{}, false
	}
	for _, end := range []*string{&r.Left, &r.Right} {
		if *end == "" {
			*end = "HEAD"
		}
	}
	return r, true
}

func (r Range) String() string { return r.Left + ".." + r.Right }

// BranchOf returns the branch from which a revision counts, such as main for origin/main or main~2, or "" if there is none.
func BranchOf(ctx context.Context, dir, revision string) string {
	if end := strings.IndexAny(revision, "~^"); end >= 0 {
		revision = revision[:end]
	}
	printed, _ := output(unfiltered(ctx, dir, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision)) // A commit's id has no name.
	name := strings.TrimSpace(string(printed))
	if tracking, ok := strings.CutPrefix(name, "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(tracking, "/")
		return branch
	} else if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return branch
	}
	return ""
}

// MergeBase returns the newest commit that two revisions share.
func MergeBase(ctx context.Context, dir, one, other string) (events.CommitID, error) {
	id, err := output(unfiltered(ctx, dir, "merge-base", "--end-of-options", one, other))
	if absent(err) {
		return "", fmt.Errorf("%s and %s have no commit in common; in a shallow clone, run `git fetch --unshallow`", one, other)
	}
	return events.CommitID(strings.TrimSpace(string(id))), err
}

// Reaches reports whether a commit is a revision or one of its ancestors.
func Reaches(ctx context.Context, dir, revision string, id events.CommitID) bool {
	return id.Validate() == nil && unfiltered(ctx, dir, "merge-base", "--is-ancestor", "--end-of-options", string(id), revision).Run() == nil
}

// HasBranch reports whether there is a local branch of a name.
func HasBranch(ctx context.Context, dir, branch string) bool {
	_, err := ResolveCommit(ctx, dir, "refs/heads/"+branch)
	return err == nil
}

// LastHead returns the commit that a branch is on or, if it was deleted, on which this worktree last left it. It is "" if neither is known.
func LastHead(ctx context.Context, dir, branch string) events.CommitID {
	if id, err := ResolveCommit(ctx, dir, "refs/heads/"+branch); err == nil {
		return id
	}
	moves, _ := output(unfiltered(ctx, dir, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")) // There may be no reflog.
	_, later, _ := strings.Cut(string(moves), " checkout: moving from "+branch+" to ")
	_, before, _ := strings.Cut(later, "\n")
	id, _, _ := strings.Cut(before, " ")
	return events.CommitID(id)
}

// BranchesWith lists the local branches that have a commit.
func BranchesWith(ctx context.Context, dir string, id events.CommitID) []string {
	return strings.Fields(ask(ctx, dir, "for-each-ref", "--format=%(refname:lstrip=2)", "--contains", string(id), "refs/heads"))
}

// MadeOn returns the commits that were written on some branches, as far as their reflogs tell. Those that were merged or picked are not among them.
func MadeOn(ctx context.Context, dir string, branches []string) map[Identity]bool {
	made := map[Identity]bool{}
	for _, branch := range branches {
		args := slices.Concat([]string{"log", "--walk-reflogs", "--grep-reflog=^commit"}, commitOptions, []string{"refs/heads/" + branch, "--"})
		for line := range strings.Lines(ask(ctx, dir, args...)) {
			made[parseCommit(line).Identity()] = true
		}
	}
	return made
}

// OnOtherBranches selects for [Log] the commits that changed one of some paths, and that only local branches other
// than the given ones have. They are in neither end of the range, nor on a remote's trunk.
func OnOtherBranches(ctx context.Context, dir string, ends Range, trunk string, except, paths []string) []string {
	const mostPaths = 500 // More may not fit on a command line, and selecting too much only takes longer.
	selection := []string{"--full-history", "--full-diff"}
	for _, branch := range except {
		selection = append(selection, "--exclude="+branch)
	}
	selection = append(selection, "--branches", "--not")
	if promisor(ctx, dir) != "" { // A partial clone lacks the files of commits that it has only fetched.
		selection = append(selection, "--remotes")
	} else if trunk != "" {
		selection = append(selection, "--remotes=*/"+trunk)
	}
	selection = append(selection, "--end-of-options", ends.Left, ends.Right, "--")
	if len(paths) <= mostPaths {
		for _, path := range paths {
			selection = append(selection, ":(literal)"+path)
		}
	}
	return selection
}

// FormerNames returns the paths that a file had before it was renamed, as far as the commits of HEAD tell.
func FormerNames(ctx context.Context, dir, path string) (names []string) {
	printed, _ := output(unfiltered(ctx, dir, "--literal-pathspecs", "log", "--follow", "--no-show-signature", "--diff-filter=R", "--name-status", "-z", "--format=", "HEAD", "--", path)) // There may be no commit.
	for fields := strings.Split(string(printed), "\x00"); len(fields) >= 3; fields = fields[3:] {
		names = append(names, fields[1])
	}
	return names
}

// Files reads single files of any commit through one process. The caller owes a Close.
type Files struct{ blobs blobReader }

// FilesIn starts nothing until a file is read.
func FilesIn(dir string) *Files { return &Files{blobReader{dir: dir}} }

// Read returns a file's first bytes, and whether the commit has it.
func (f *Files) Read(ctx context.Context, commit events.CommitID, path string, most int64) (content []byte, found bool) {
	if strings.Contains(path, "\n") {
		return nil, false
	}
	_, err := f.blobs.read(ctx, string(commit)+":"+path, func(blob io.Reader) (err error) {
		content, err = io.ReadAll(io.LimitReader(blob, most))
		return err
	})
	return content, err == nil
}

// Close ends the process.
func (f *Files) Close() { f.blobs.close() }

// BlobID returns the id that Git gives to a stored file.
func BlobID(store source.Reader, format events.ObjectFormat, file events.Ref) (string, error) {
	h, err := newHasher(store, format)
	if err != nil {
		return "", err
	}
	id, err := h.blob(file)
	return hex.EncodeToString(id), err
}
