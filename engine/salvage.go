package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/git"
	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/engine/internal/replica"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/engine/internal/spool"
	"github.com/autocode/autocode/engine/internal/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// A salvage reads a history's pack, and looks elsewhere in its workspace for what
// that has lost. Everything is found by digest, so only the exact bytes can stand in.
// It changes neither the run nor the workspace.
type salvage struct {
	*journal.Pack
	ctx     context.Context
	history *History

	// spares are the workspace's other runs and, last, a scratch run with a capture of the files as they are now,
	// and the directories of the Git revisions from which the run may have begun.
	spares  []*journal.Journal
	scratch string
	// found says in which pack each lost payload turned up.
	found map[events.Ref]*journal.Pack
}

// gather opens the spares, once. One that cannot be opened or captured merely has less to offer.
func (s *salvage) gather() []*journal.Journal {
	if s.found != nil || s.history.workspace == "" {
		return s.spares
	}
	s.found = map[events.Ref]*journal.Pack{}
	runs, _ := local.Runs(s.history.workspace)
	for _, run := range runs {
		if other, err := journal.Open(run.Dir); err == nil {
			s.spares = append(s.spares, other)
		}
	}
	dir, err := replica.TempDir()
	if err != nil {
		return s.spares
	}
	scratch, err := journal.Create(dir)
	if err != nil {
		_ = os.RemoveAll(dir)
		return s.spares
	}
	s.scratch, s.spares = dir, append(s.spares, scratch)
	if tree, err := s.history.openWorkspace(scratch.Pack()); err == nil {
		_, _ = tree.Capture(s.ctx, events.Digest{})
		tree.Close()
	}
	_ = git.RebuildNodes(s.ctx, s.history.workspace, s.history.events[0].At, scratch.Pack().Put)
	return s.spares
}

// openWorkspace views the files of a saved run's workspace.
func (h *History) openWorkspace(store source.Store) (*worktree.Workspace, error) {
	policy := createdOf(h.events).Policy
	return worktree.Open(h.workspace, store, worktree.Selection{Include: policy.Include, Exclude: policy.Exclude})
}

func (s *salvage) Size(digest events.Digest) (int64, bool) {
	if size, ok := s.Pack.Size(digest); ok {
		return size, true
	}
	for _, spare := range s.gather() {
		if size, ok := spare.Pack().Size(digest); ok {
			return size, true
		}
	}
	return 0, false
}

func (s *salvage) Read(ref events.Ref) ([]byte, error) {
	data, err := s.Pack.Read(ref)
	if refusal.As(err) != nil {
		for _, spare := range s.gather() {
			if data, err := spare.Pack().Read(ref); err == nil {
				return data, nil
			}
		}
	}
	return data, err
}

func (s *salvage) Open(ref events.Ref) (io.ReadCloser, error) {
	if pack := s.found[ref]; pack != nil {
		return pack.Open(ref)
	}
	return s.Pack.Open(ref)
}

// recover verifies the payloads and finds each lost one, or refuses with the path and the step.
func (s *salvage) recover(payloads []namedPayload, observer Observer) error {
	lost, err := s.Verify(s.ctx, refsOf(payloads))
	if err != nil || len(lost) == 0 {
		return err
	}
	count := len(lost)
	if lost, err = s.findInSpares(lost); err == nil && len(lost) > 0 && s.scratch != "" {
		if err = s.fetch(only(payloads, lost)); err == nil {
			lost, err = s.findInSpares(lost)
		}
	}
	switch {
	case err != nil:
		return err
	case len(lost) > 0:
		return refuseLost(only(payloads, lost))
	}
	observer.warn("the run's pack is damaged; %d of its payloads were recovered, byte for byte, from the workspace", count)
	return nil
}

func (s *salvage) findInSpares(wanted []events.Ref) (lost []events.Ref, err error) {
	for _, spare := range s.gather() {
		if lost, err = spare.Pack().Verify(s.ctx, wanted); err != nil {
			return nil, err
		}
		for _, ref := range wanted {
			s.found[ref] = spare.Pack()
		}
		for _, ref := range lost {
			delete(s.found, ref)
		}
		wanted = lost
	}
	return wanted, nil
}

// fetch adds to the scratch run what Git's objects, and ignored files at the recorded paths, have to offer.
func (s *salvage) fetch(lost []namedPayload) error {
	workspace, scratch := s.history.workspace, s.spares[len(s.spares)-1].Pack()
	var wanted []git.Wanted
	for _, payload := range lost {
		if payload.Part != partFile {
			continue
		}
		wanted = append(wanted, git.Wanted{Ref: payload.ref, Path: payload.Path})
		path := filepath.Join(workspace, payload.Path)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() != payload.ref.Size {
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
	return git.Recover(s.ctx, workspace, wanted, func(_ events.Ref, content io.Reader) error {
		_, err := spool.Store(scratch, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
		return err
	})
}

func (s *salvage) close() (err error) {
	for _, spare := range s.spares {
		err = errors.Join(err, spare.Close())
	}
	if s.scratch != "" {
		err = errors.Join(err, os.RemoveAll(s.scratch))
	}
	return err
}
