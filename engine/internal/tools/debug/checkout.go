package debug

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Checkout writes the tree at a point into a directory that is absent or empty.
func Checkout(ctx context.Context, h *history.History, at history.Point, dir string, observer caller.Observer) error {
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 || fsutil.Exists(dir) && err != nil && !errors.Is(err, fs.ErrPermission) {
		return refusal.New(refusal.Destination, "%s is not an empty directory.", dir)
	}
	if err := h.Outside(dir); err != nil {
		return err
	}
	if err := h.VerifyTree(ctx, at); err != nil {
		return err
	}
	changes, err := source.Diff(h.Store(), events.Digest{}, at.Source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	files, err := worktree.Open(dir, h.Store(), worktree.Selection{IgnoreGit: true})
	if err != nil {
		return err
	}
	files.OnProgress(observer.Working("restoring"))
	return errors.Join(files.Apply(ctx, changes), files.Close())
}
