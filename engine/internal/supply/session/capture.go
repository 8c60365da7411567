package session

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/supply/witness"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

// latestFile, in a session's folder, remembers a [latest].
const latestFile = "latest"

// latest is what a session's last capture leaves for the next hook.
type latest struct {
	witness.Sight
	// LeftOut and SecretFiles are some of the paths that are not in the tree, and those among them whose values are masked.
	LeftOut, SecretFiles text.Paths
	// Skipped says that some files could not be captured.
	Skipped bool `json:",omitzero"`
}

func (s *Session) latest() (last latest) {
	if s.Dir != "" {
		sealed.Load(filepath.Join(s.Dir, latestFile), &last)
	}
	return last
}

// A capture is the worktree at one moment.
type capture struct {
	tree     events.Digest
	began    time.Time
	settings config.Sessions
}

// capture stores the files as they are now. The caller holds the worktree's lock.
func (s *Session) capture(ctx context.Context) (capture, error) { return s.captureLike(ctx, s.Dir) }

// captureLike keeps out what the run or session in a folder has kept out, and keeps in what that has kept in. The folder may be empty.
func (s *Session) captureLike(ctx context.Context, like string) (now capture, err error) {
	now.began = time.Now().UTC()
	if now.settings, err = s.openFiles(like); err != nil {
		return now, err
	}
	now.tree, err = s.files.Capture(ctx, s.ifStored((&Session{Dir: like}).latest().Tree))
	// A capture that ran out of time keeps what it has read, so that later hooks can finish it.
	if err := s.store.Commit(); err != nil {
		return capture{}, err
	}
	_ = s.files.SaveCache() // Without it, the next capture is only slower.
	if err == nil {
		s.shared.Tree, s.secretFiles = now.tree, masking.DotenvFiles(s.store.Pack(), s.workspace.Root, ".", now.tree, s.files.LeftOut())
	}
	return now, err
}

// openFiles prepares a capture like those of the run or session in a folder.
func (s *Session) openFiles(like string) (settings config.Sessions, err error) {
	// A mistake in the configuration must not widen what is captured, so it stops the capture.
	if settings, err = s.workspace.settings(); err != nil {
		return settings, err
	}
	if err := errors.Join(s.openStore(), s.closeFiles()); err != nil {
		return settings, err
	}
	selection := run.OwnSelection(s.firstEvent(settings))
	if selection.NeverFiles = s.workspace.host.Outputs; s.workspace.lastTrim().Size > 2*settings.MaxHistory {
		selection.MaxFile = min(selection.MaxFile, maxFileWhenFull)
	}
	// Another worktree has sessions of its own, even if it lies inside this one.
	for _, root := range s.workspace.git.Worktrees() {
		if inner, inside := strings.CutPrefix(root, s.workspace.Root+"/"); inside {
			selection.Never = append(selection.Never, inner)
		}
	}
	if s.files, err = worktree.Open(s.workspace.Root, s.store.Pack(), selection); err != nil {
		return settings, err
	}
	s.files.OnProgress(s.workspace.host.Observer.Working("capturing"))
	s.files.LoadCache(filepath.Join(s.workspace.folder(), rundir.CacheFolder))
	s.files.TrustPrevious()
	if like != "" {
		s.keptOut = rundir.Ignored(like)
		s.files.KeepOut(s.keptOut)
	}
	return settings, nil
}

func (s *Session) closeFiles() (err error) {
	if s.files != nil {
		err, s.files = s.files.Close(), nil
	}
	return err
}

// ifStored returns zero for a tree that the store lacks.
func (s *Session) ifStored(tree events.Digest) events.Digest {
	if _, stored := s.store.Pack().Size(tree); !stored {
		return events.Digest{}
	}
	return tree
}

// remember leaves in the session's folder what its next capture needs to know of this one.
func (s *Session) remember(files *worktree.Worktree, sight witness.Sight) error {
	if ignored := files.Ignored(); !slices.Equal(ignored, s.keptOut) {
		if err := rundir.SaveIgnored(s.Dir, ignored); err != nil {
			return err
		}
	}
	return sealed.Update(filepath.Join(s.Dir, latestFile), latest{sight, files.LeftOut(), s.secretFiles, len(files.Skipped()) > 0})
}
