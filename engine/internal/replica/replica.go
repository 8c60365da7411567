package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/git"
	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/engine/internal/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Selection returns how a replay selects its source.
func Selection(run *events.RunCreated, copies []local.Copy) worktree.Selection {
	selection := worktree.Selection{Include: run.Policy.Include, Exclude: run.Policy.Exclude, IgnoreGit: true}
	for _, each := range copies {
		selection.Never = append(selection.Never, each.Path)
	}
	return selection
}

// Replica is a workspace that AutoCode made, and so may overwrite.
type Replica struct {
	Root  string
	Tree  *worktree.Workspace
	Store source.Store
}

// Scratch makes a replica of a tree in a temporary folder. Progress may be nil. The caller owes a Remove.
func Scratch(ctx context.Context, store source.Store, run *events.RunCreated, tree events.Digest, copies []local.Copy, progress func(int, int64)) (*Replica, error) {
	root, err := TempDir()
	if err != nil {
		return nil, err
	}
	r := &Replica{Root: root, Store: store}
	if r.Tree, err = worktree.Open(root, store, Selection(run, copies)); err != nil {
		return nil, errors.Join(err, RemoveAll(root))
	}
	r.Tree.OnProgress(progress)
	if err := r.Fill(ctx, run, tree, copies); err != nil {
		return nil, errors.Join(err, r.Remove())
	}
	return r, nil
}

// Fill gives the replica its first tree. It can be repeated after a crash.
func (r *Replica) Fill(ctx context.Context, run *events.RunCreated, tree events.Digest, copies []local.Copy) error {
	if _, err := r.Reset(ctx, tree); err != nil {
		return err
	}
	if run.Git != nil {
		if err := RemoveAll(filepath.Join(r.Root, ".git")); err != nil {
			return err
		}
		if err := git.Init(ctx, r.Root, r.Store, run.Git.ObjectFormat, tree); err != nil {
			return fmt.Errorf("give the workspace a Git repository: %w", err)
		}
	}
	return r.CopyIn(copies)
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

// RemoveAll is os.RemoveAll that also copes with the read-only folders that some tools leave.
func RemoveAll(dir string) error {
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

// CheckCopies returns the copies with absolute files and clean paths. Each file must be
// readable, and no path may lead out of the workspace or be source in one of the trees.
func CheckCopies(copies []local.Copy, store source.Store, trees []events.Digest) (checked []local.Copy, err error) {
	for _, each := range copies {
		each.Path = path.Clean(filepath.ToSlash(each.Path))
		if each.File, err = filepath.Abs(each.File); err != nil {
			return nil, err
		}
		if info, err := os.Stat(each.File); err != nil {
			return nil, fmt.Errorf("--copy-in: %w", err)
		} else if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("--copy-in: %s is not a regular file", each.File)
		}
		folded := "/" + strings.ToLower(each.Path) + "/"
		if !filepath.IsLocal(each.Path) || each.Path == "." || strings.Contains(folded, "/.git/") || strings.HasPrefix(folded, "/"+local.Home+"/") {
			return nil, fmt.Errorf("--copy-in: %q is not the path of a file inside the workspace", each.Path)
		}
		for _, tree := range trees {
			if entry, err := source.Lookup(store, tree, each.Path); err != nil {
				return nil, err
			} else if entry.Kind != 0 {
				return nil, fmt.Errorf("--copy-in: %s is part of the recorded source, which a replay never replaces", each.Path)
			}
		}
		checked = append(checked, each)
	}
	return checked, nil
}

// CopyIn writes the files from outside, never through a link.
func (r *Replica) CopyIn(copies []local.Copy) error {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, each := range copies {
		for at := each.Path; at != "."; at = path.Dir(at) {
			if info, err := root.Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return refusal.New(refusal.Destination, "The file for %s cannot be copied in, because %s is a symbolic link.", each.Path, at)
			}
		}
		if err := copyFile(root, each); err != nil {
			return fmt.Errorf("copy in %s: %w", each.Path, err)
		}
	}
	return nil
}

func copyFile(root *os.Root, each local.Copy) error {
	from, err := os.Open(each.File)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(each.Path), 0o777); err != nil {
		return err
	}
	to, err := root.OpenFile(each.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|info.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
