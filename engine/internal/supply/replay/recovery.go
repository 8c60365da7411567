package replay

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// A recovery reads a history's pack, and looks elsewhere in its workspace for what
// that has lost. Everything is found by digest, so only the exact bytes can stand in.
// It changes neither the run nor the workspace.
type recovery struct {
	history.Verifiable
	ctx   context.Context
	saved *history.History

	// spares are the workspace's other runs and, last, a scratch run with a capture of the files as they are now,
	// and the directories of the Git revisions from which the run may have begun.
	spares  []*journal.Journal
	scratch string
	// found says in which pack each lost payload turned up.
	found map[events.Ref]*journal.Pack
}

// gather opens the spares, once. One that cannot be opened or captured merely has less to offer.
func (r *recovery) gather() []*journal.Journal {
	if r.found != nil || r.saved.Workspace == "" {
		return r.spares
	}
	r.found = map[events.Ref]*journal.Pack{}
	runs, _ := rundir.Runs(r.saved.Workspace)
	for _, run := range runs {
		if other, err := journal.Open(run.Dir); err == nil {
			r.spares = append(r.spares, other)
		}
	}
	dir, err := replica.TempDir()
	if err != nil {
		return r.spares
	}
	scratch, err := journal.Create(dir, journal.Options{})
	if err != nil {
		_ = os.RemoveAll(dir)
		return r.spares
	}
	r.scratch, r.spares = dir, append(r.spares, scratch)
	policy := r.saved.Created().Policy
	if tree, err := worktree.Open(r.saved.Workspace, scratch.Pack(), worktree.Selection{Include: policy.Include, Exclude: policy.Exclude}); err == nil {
		_, _ = tree.Capture(r.ctx, events.Digest{})
		tree.Close()
	}
	_ = git.RebuildNodes(r.ctx, r.saved.Workspace, r.saved.Events()[0].At, scratch.Pack().Put)
	return r.spares
}

func (r *recovery) Size(digest events.Digest) (int64, bool) {
	if size, ok := r.Verifiable.Size(digest); ok {
		return size, true
	}
	for _, spare := range r.gather() {
		if size, ok := spare.Pack().Size(digest); ok {
			return size, true
		}
	}
	return 0, false
}

func (r *recovery) Read(ref events.Ref) ([]byte, error) {
	data, err := r.Verifiable.Read(ref)
	if refusal.As(err) != nil {
		for _, spare := range r.gather() {
			if data, err := spare.Pack().Read(ref); err == nil {
				return data, nil
			}
		}
	}
	return data, err
}

func (r *recovery) Open(ref events.Ref) (io.ReadCloser, error) {
	if pack := r.found[ref]; pack != nil {
		return pack.Open(ref)
	}
	return r.Verifiable.Open(ref)
}

// recover verifies the payloads and finds each lost one, or refuses with the path and the step.
func (r *recovery) recover(payloads []history.Payload, observer caller.Observer) error {
	lost, err := r.Verify(r.ctx, history.RefsOf(payloads))
	if err != nil || len(lost) == 0 {
		return err
	}
	count := len(lost)
	if lost, err = r.findInSpares(lost); err == nil && len(lost) > 0 && r.scratch != "" {
		if err = r.fetch(history.Only(payloads, lost)); err == nil {
			lost, err = r.findInSpares(lost)
		}
	}
	switch {
	case err != nil:
		return err
	case len(lost) > 0:
		return history.RefuseLost(history.Only(payloads, lost))
	}
	observer.Warn("the run's pack is damaged; %d of its payloads were recovered, byte for byte, from the workspace", count)
	return nil
}

func (r *recovery) findInSpares(wanted []events.Ref) (lost []events.Ref, err error) {
	for _, spare := range r.gather() {
		if lost, err = spare.Pack().Verify(r.ctx, wanted); err != nil {
			return nil, err
		}
		for _, ref := range wanted {
			r.found[ref] = spare.Pack()
		}
		for _, ref := range lost {
			delete(r.found, ref)
		}
		wanted = lost
	}
	return wanted, nil
}

// fetch adds to the scratch run what Git's objects, and ignored files at the recorded paths, have to offer.
func (r *recovery) fetch(lost []history.Payload) error {
	workspace, scratch := r.saved.Workspace, r.spares[len(r.spares)-1].Pack()
	var wanted []git.Wanted
	for _, payload := range lost {
		if payload.Part != history.PartFile {
			continue
		}
		wanted = append(wanted, git.Wanted{Ref: payload.Ref, Path: payload.Path})
		path := filepath.Join(workspace, payload.Path)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() != payload.Ref.Size {
			continue
		}
		if file, err := os.Open(path); err == nil {
			_, err := scratch.PutFrom(file)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
	}
	if len(wanted) == 0 || !git.IsRepository(workspace) {
		return nil
	}
	return git.Recover(r.ctx, workspace, wanted, func(_ events.Ref, content io.Reader) error {
		_, err := spool.Store(scratch, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
		return err
	})
}

func (r *recovery) close() (err error) {
	for _, spare := range r.spares {
		err = errors.Join(err, spare.Close())
	}
	if r.scratch != "" {
		err = errors.Join(err, os.RemoveAll(r.scratch))
	}
	return err
}
