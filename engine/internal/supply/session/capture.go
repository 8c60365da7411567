package session

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

// latestFile, in a session's folder, remembers a [latest].
const latestFile = "latest"

// latest is what a session's last capture leaves for the next hook.
type latest struct {
	Tree events.Digest
	// LeftOut and SecretFiles are some of the paths that are not in the tree, and those among them whose values are masked.
	LeftOut, SecretFiles []string
}

func (s *Session) latest() (last latest) {
	if s.Dir != "" {
		sealed.Load(filepath.Join(s.Dir, latestFile), &last)
	}
	return last
}

// A capture is the worktree at one moment. Its tree is zero if it could not be taken.
type capture struct {
	tree        events.Digest
	notCaptured []events.NotCaptured
}

// capture stores the files as they are now. The caller holds the worktree's lock.
func (s *Session) capture(ctx context.Context) (capture, error) {
	files, previous, err := s.openFiles()
	if err != nil {
		return capture{}, err
	}
	defer files.Close()
	return s.captureWith(ctx, files, previous)
}

// openFiles returns the worktree as this session selects it, and the session's last tree if that is still stored.
func (s *Session) openFiles() (files *worktree.Worktree, previous events.Digest, err error) {
	// A mistake in the configuration must not widen what is captured, so it stops the capture.
	settings, err := s.workspace.settings()
	if err != nil {
		return nil, previous, err
	}
	if err := s.openStore(); err != nil {
		return nil, previous, err
	}
	selection := run.OwnSelection(s.firstEvent(settings))
	selection.NeverFiles = s.workspace.host.Outputs
	if files, err = worktree.Open(s.workspace.Root, s.store.Pack(), selection); err != nil {
		return nil, previous, err
	}
	files.OnProgress(s.workspace.host.Observer.Working("capturing"))
	files.LoadCache(filepath.Join(s.workspace.folder(), rundir.CacheFolder))
	files.TrustPrevious()
	if s.Dir == "" {
		return files, previous, nil
	}
	s.keptOut = rundir.Ignored(s.Dir)
	files.KeepOut(s.keptOut)
	return files, s.ifStored(s.latest().Tree), nil
}

// ifStored returns zero for a tree that the store lacks.
func (s *Session) ifStored(tree events.Digest) events.Digest {
	if _, stored := s.store.Pack().Size(tree); !stored {
		return events.Digest{}
	}
	return tree
}

func (s *Session) captureWith(ctx context.Context, files *worktree.Worktree, previous events.Digest) (taken capture, err error) {
	tree, err := files.Capture(ctx, previous)
	// A capture that ran out of time keeps what it has read, so that later hooks can finish it.
	if err := s.store.Commit(); err != nil {
		return taken, err
	}
	_ = files.SaveCache() // Without it, the next capture is only slower.
	if err == nil && s.Dir != "" {
		err = s.remember(files, tree)
	}
	if err != nil {
		return taken, err
	}
	return capture{tree, run.NotCaptured(files)}, nil
}

// remember leaves in the session's folder what its next capture needs to know of this one.
func (s *Session) remember(files *worktree.Worktree, tree events.Digest) error {
	if ignored := files.Ignored(); !slices.Equal(ignored, s.keptOut) {
		if err := rundir.SaveIgnored(s.Dir, ignored); err != nil {
			return err
		}
	}
	next := latest{Tree: tree, LeftOut: files.LeftOut()}
	next.SecretFiles = masking.DotenvFiles(s.store.Pack(), s.workspace.Root, ".", tree, next.LeftOut)
	if last := s.latest(); last.Tree != tree || !slices.Equal(last.LeftOut, next.LeftOut) || !slices.Equal(last.SecretFiles, next.SecretFiles) {
		return sealed.Save(filepath.Join(s.Dir, latestFile), next)
	}
	return nil
}

// secrets returns what to mask, in the light of the latest capture.
func (s *Session) secrets() *secret.Set {
	files := slices.Concat(s.latest().SecretFiles, []string{filepath.Join(s.workspace.Root, ".env")}) // That one may be newer than the capture.
	return new(masking.Known).Refresh(s.workspace.host.Environ(), []string{s.id}, files)
}
