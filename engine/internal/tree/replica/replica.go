package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
	"golang.org/x/sync/errgroup"
)

// Selection returns how a replay selects its source.
func Selection(run *events.RunCreated, copies []rundir.Copy) worktree.Selection {
	rules, _ := run.Version().RuleSet()
	selection := worktree.Selection{Include: run.Policy.Include, Exclude: run.Policy.Exclude, IgnoreGit: true, SkipInstalled: rules.SkipInstalled, SkipClutter: rules.SkipClutter, SkipTokens: rules.SkipTokens}
	for _, each := range copies {
		selection.Never = append(selection.Never, each.Path)
	}
	return selection
}

// Replica is a workspace that AutoCode made, and so may overwrite.
type Replica struct {
	Root  string
	Tree  *worktree.Worktree
	Store source.Payloads

	git *git.StandIn
}

// Scratch makes a replica of a tree in a temporary folder. Progress may be nil. The caller owes a Remove.
func Scratch(ctx context.Context, store source.Payloads, run *events.RunCreated, tree events.Digest, copies []rundir.Copy, progress func(int, int64)) (*Replica, error) {
	root, err := TempDir()
	if err != nil {
		return nil, err
	}
	r := &Replica{Root: root, Store: store}
	if r.Tree, err = worktree.Open(root, store, Selection(run, copies)); err != nil {
		return nil, errors.Join(err, RemoveAll(root))
	}
	r.Tree.OnProgress(progress)
	if err := r.Fill(ctx, run, tree, git.Committed(tree), copies); err != nil {
		return nil, errors.Join(err, r.Remove())
	}
	return r, nil
}

// Fill gives the replica its first tree, and a view as in [Replica.ShowGit] if the run began in a repository. It can be repeated after a crash.
func (r *Replica) Fill(ctx context.Context, run *events.RunCreated, tree events.Digest, view *events.GitView, copies []rundir.Copy) error {
	if _, err := r.Reset(ctx, tree); err != nil {
		return err
	}
	if run.Git != nil {
		if err := r.ShowGit(ctx, run, view, nil); err != nil {
			return err
		}
	}
	return r.CopyIn(copies)
}

// ShowGit gives the replica a repository that shows the view. Without one, that is the
// run's initial source as one commit, or no repository if the run began outside any. Times are as in [git.StandIn.Show].
func (r *Replica) ShowGit(ctx context.Context, run *events.RunCreated, view *events.GitView, times map[string]time.Time) error {
	baseline := cmp.Or(run.Git, &events.Baseline{ObjectFormat: events.ObjectFormatSHA1})
	if view == nil && run.Git == nil {
		r.git = nil
		return RemoveAll(filepath.Join(r.Root, ".git"))
	}
	if r.git == nil {
		r.git = &git.StandIn{Dir: r.Root, Store: r.Store, Format: baseline.ObjectFormat, Base: baseline.Head}
	}
	return r.git.Show(ctx, cmp.Or(view, git.Committed(run.Source)), times)
}

// Reset examines the disk and makes it hold the tree. It returns what it had to change.
func (r *Replica) Reset(ctx context.Context, tree events.Digest) (changed []source.Change, err error) {
	// The tree's own patterns say what is ignored, and so left alone. They go back first, from the top down.
	for range events.MaxTreeDepth {
		changes, err := r.Tree.Compare(ctx, tree)
		if err != nil {
			return nil, err
		}
		gitignores := slices.DeleteFunc(slices.Clone(changes), func(change source.Change) bool { return !isGitignore(change) })
		if len(gitignores) == 0 || !slices.ContainsFunc(changes, func(change source.Change) bool { return change.Old.Kind != 0 }) {
			return append(changed, changes...), r.Tree.Apply(ctx, changes)
		}
		if err := r.Tree.Apply(ctx, gitignores); err != nil {
			return nil, err
		}
		changed = append(changed, gitignores...)
	}
	return nil, fmt.Errorf("something keeps rewriting a .gitignore in %s", r.Root)
}

// Move takes a replica that holds one tree to another, at the cost of what differs. It
// returns the by-products that it removed because the new tree's patterns stopped ignoring them.
func (r *Replica) Move(ctx context.Context, from, to events.Digest) (uncovered []source.Change, err error) {
	changes, err := source.Diff(r.Store, from, to)
	if err != nil {
		return nil, err
	}
	if err := r.Tree.Apply(ctx, changes); err != nil || !slices.ContainsFunc(changes, isGitignore) {
		return nil, err
	}
	return r.Reset(ctx, to)
}

func isGitignore(change source.Change) bool { return path.Base(change.Path) == ".gitignore" }

// Remove deletes a scratch replica.
func (r *Replica) Remove() error { return errors.Join(r.Tree.Close(), RemoveAll(r.Root)) }

// TempDir makes a private temporary folder, and returns its path without links.
func TempDir() (string, error) {
	dir, err := os.MkdirTemp("", "autocode-")
	if err != nil {
		return "", fmt.Errorf("create a scratch folder: %w", err)
	}
	return filepath.EvalSymlinks(dir)
}

// RemoveAll is os.RemoveAll that uses every core, and copes with the read-only folders that some tools leave.
func RemoveAll(dir string) error {
	removeEntries(dir)
	if os.RemoveAll(dir) == nil {
		return nil
	}
	unlock := func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // The second RemoveAll reports whatever still resists.
		}
		return nil
	}
	return errors.Join(filepath.WalkDir(dir, unlock), os.RemoveAll(dir))
}

// removeEntries removes what it can of a folder's entries, several at a time.
func removeEntries(dir string) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	entries, _ := fs.ReadDir(root.FS(), ".")
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, entry := range entries {
		group.Go(func() error { return root.RemoveAll(entry.Name()) })
	}
	_ = group.Wait()
}
