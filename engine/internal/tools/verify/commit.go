package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A repository is the reviewer's. Below is the folder in it that the recording's workspace was, and empty for its top.
type repository struct{ top, below string }

// locate returns the repository around dir, and the path from its top to dir's workspace.
func locate(dir string) (found repository, err error) {
	if dir, err = fsutil.ExistingFolder(dir); err != nil {
		return found, err
	}
	none := fmt.Errorf("--commit and --base need a Git repository, and %s is in none", dir)
	workspace, err := rundir.FindWorkspace(dir, "")
	if err != nil {
		return found, none
	}
	for found.top = workspace; !git.IsRepository(found.top); found.top = filepath.Dir(found.top) {
		if found.top == filepath.Dir(found.top) {
			return repository{}, none
		}
	}
	found.below = strings.TrimPrefix(strings.TrimPrefix(workspace, found.top), "/")
	return found, nil
}

// treeish names the workspace's folder in a commit.
func (r repository) treeish(commit events.CommitID) string { return string(commit) + ":" + r.below }

// findCommits resolves the commit and the base, and reads the base's configuration.
func (p *proof) findCommits(ctx context.Context) (err error) {
	created, asked := p.history.Created(), p.options.Commit != "" || p.options.Base != ""
	if p.repository, err = locate(p.options.Repository); err != nil && asked {
		return err
	} else if created.Git != nil {
		p.repository.below = ""
	}
	top := p.repository.top
	if p.options.Commit != "" {
		if p.Commit, err = git.ResolveCommit(ctx, top, p.options.Commit); err != nil {
			return fmt.Errorf("--commit: %w", err)
		}
		p.Workdir = p.inRepository(p.Workdir)
	}
	if p.options.Base != "" {
		if p.Base, err = git.ResolveCommit(ctx, top, p.options.Base); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
	} else if top != "" && created.Git != nil && created.Git.Head != "" {
		p.Base, _ = git.ResolveCommit(ctx, top, string(created.Git.Head)) // A shallow clone lacks it, and so may one made after a rebase.
	}
	// A recording must not escape the project's checks by naming a base that nobody has.
	configured := cmp.Or(p.Base, p.Commit)
	if p.Base != "" && p.Commit != "" {
		p.Base = git.ForkPoint(ctx, top, p.Base, p.Commit)
	}
	for _, commit := range []events.CommitID{p.Commit, p.Base} {
		if commit != "" && asked {
			if err := git.Fetch(ctx, top, commit); err != nil {
				return err
			}
		}
	}
	if configured == "" {
		return nil
	}
	name := config.ProjectPath(p.repository.below)
	text, err := git.ReadFile(ctx, top, configured, name)
	if err == nil {
		p.settings, err = config.ParseProject(fmt.Sprintf("%.12s:%s", configured, name), text)
	}
	if err == nil && slices.ContainsFunc(p.settings.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }) {
		err = fmt.Errorf("a check in %.12s:%s is empty, and would always pass", configured, name)
	}
	return err
}

// compareWithCommit refuses a commit that has other content than the final tree, or a change that the recording does not know.
func (p *proof) compareWithCommit(ctx context.Context) error {
	h := p.history
	mismatch, err := git.MismatchWith(ctx, p.repository.top, p.repository.treeish(p.Commit), h.Store(), h.FinalTree())
	if err != nil {
		return err
	}
	p.hashed = mismatch.Hashed
	var noted events.Conditions
	if p.last != nil {
		noted = p.last.Conditions
	}
	untouched, err := p.untouched(ctx, mismatch.OnlyInGit)
	if err != nil {
		return err
	}
	var unrecorded []string
	for _, name := range mismatch.OnlyInGit {
		leftOut := slices.ContainsFunc(noted.LeftOut, func(left string) bool {
			return left == name || strings.HasSuffix(left, "/") && strings.HasPrefix(name, left)
		})
		if leftOut || untouched[name] || p.excluded.Match(name) || strings.HasPrefix(name, rundir.Home+"/") ||
			isItself(h, filepath.Join(p.repository.top, p.inRepository(name))) || inRecording(name, mismatch.OnlyInGit) {
			p.Uncovered = append(p.Uncovered, name)
		} else {
			unrecorded = append(unrecorded, name)
		}
	}
	if noted.Git == nil || !noted.Git.IgnoresModes {
		mismatch.Changed = append(mismatch.Changed, mismatch.OtherMode...)
	}
	p.Uncovered, p.OnlyRecorded = append(p.Uncovered, mismatch.Absent...), mismatch.OnlyInSource
	return refuse(h, p.Commit, mismatch, unrecorded)
}

// untouched says which of a commit's paths are as in the base and were not there as the recording began, as outside a sparse checkout.
func (p *proof) untouched(ctx context.Context, names []string) (map[string]bool, error) {
	if p.Base == "" || len(names) == 0 {
		return nil, nil
	}
	before, err := git.Blobs(ctx, p.repository.top, string(p.Base))
	if err != nil {
		return nil, err
	}
	after, err := git.Blobs(ctx, p.repository.top, string(p.Commit))
	if err != nil {
		return nil, err
	}
	untouched := map[string]bool{}
	for _, name := range names {
		first, err := source.Lookup(p.history.Store(), p.history.Created().Source, name)
		if err != nil {
			return nil, err
		}
		untouched[name] = first.Kind == 0 && before[p.inRepository(name)] == after[p.inRepository(name)]
	}
	return untouched, nil
}

func refuse(h *history.History, id events.CommitID, mismatch git.Mismatch, unrecorded []string) error {
	paths := slices.Concat(mismatch.Changed, unrecorded)
	if len(paths) == 0 && len(mismatch.Unfetched) == 0 {
		return nil
	}
	if len(paths) == 0 {
		refused := refusal.New(refusal.Source, "The recording has files of submodules whose commits are not here, so they cannot be compared.")
		refused.Paths = mismatch.Unfetched
		return refused.WithHint("Check out %.12s, and fetch them:\n  git submodule update --init --recursive", id)
	}
	refused := refusal.New(refusal.Source, "The final tree is not that of commit %.12s. Changed: %d. Only in the commit: %d.", id, len(mismatch.Changed), len(unrecorded))
	slices.Sort(paths)
	refused.Paths = slices.Compact(paths)
	return refused.WithHint("Commit exactly what was checked, or record the checks again on the commit. To list the recorded files:\n  %s",
		shell.Join([]string{"autocode", "journal", "ls", h.Given, "end"}))
}

// storeTrees sets the tree to prove and the base's, and has the rounds see Git as it is in a clone of the commit.
func (p *proof) storeTrees(ctx context.Context, store source.Payloads) error {
	p.tree, p.base = p.history.FinalTree(), p.history.Created().Source
	if p.Commit == "" && p.options.Base == "" {
		p.Base = ""
		return nil
	}
	recorded, err := p.repository.around(store, p.tree)
	if err != nil {
		return err
	}
	cloner, err := git.NewCloner(ctx, p.repository.top, store, recorded, p.hashed)
	if err != nil {
		return err
	}
	var base, commit git.Clone
	if p.Base != "" {
		if base, err = cloner.Clone(ctx, p.Base); err != nil {
			return err
		}
		if p.base, err = p.repository.within(store, base.Files); err != nil {
			return err
		}
	}
	if p.Commit == "" {
		return nil
	}
	if commit, err = cloner.Clone(ctx, p.Commit); err != nil {
		return err
	}
	if p.tree, err = p.repository.within(store, commit.Files); err != nil {
		return err
	}
	view := git.Committed(p.tree)
	if p.repository.below == "" {
		view = cloner.ViewOf(ctx, p.Commit, commit, cmp.Or(p.last.Conditions.Git, view).Branch, p.Base, base)
	}
	if p.last.Conditions.Git = view; p.required != nil {
		p.required.Conditions.Git = view
	}
	return nil
}

// around returns the tree that has a workspace's at its place in the repository.
func (r repository) around(store source.Payloads, tree events.Digest) (events.Digest, error) {
	ref, err := source.RootRef(store, tree)
	if err != nil || r.below == "" {
		return tree, err
	}
	return source.Graft(store, events.Digest{}, []source.Change{{Path: r.below, New: events.TreeEntry{Kind: events.Directory, Ref: ref}}})
}

// within returns the workspace's part of a repository's tree, which may be empty.
func (r repository) within(store source.Payloads, tree events.Digest) (events.Digest, error) {
	if r.below == "" {
		return tree, nil
	}
	folder, err := source.Lookup(store, tree, r.below)
	if folder.Kind != events.Directory {
		return events.Digest{}, err
	}
	return folder.Ref.SHA256, err
}

// isItself reports whether a file is the shared recording that is being verified, which cannot hold itself.
func isItself(h *history.History, file string) bool {
	given, err := fsutil.Resolve(h.Given)
	return err == nil && given == file
}

// inRecording reports whether a path is one of a recording's three files, beside the other two. No source holds those.
func inRecording(name string, sorted []string) bool {
	files := []string{history.ManifestName, "events.jsonl", "payloads.pack"}
	return slices.Contains(files, path.Base(name)) && !slices.ContainsFunc(files, func(file string) bool {
		_, found := slices.BinarySearch(sorted, path.Join(path.Dir(name), file))
		return !found
	})
}
