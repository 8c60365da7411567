package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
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
	LeftOut, SecretFiles []string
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
	// A mistake in the configuration must not widen what is captured, so it stops the capture.
	if now.settings, err = s.workspace.settings(); err != nil {
		return now, err
	}
	if err := errors.Join(s.openStore(), s.closeFiles()); err != nil {
		return now, err
	}
	selection := run.OwnSelection(s.firstEvent(now.settings))
	if selection.NeverFiles = s.workspace.host.Outputs; s.workspace.lastTrim().Size > 2*now.settings.MaxHistory {
		selection.MaxFile = min(selection.MaxFile, maxFileWhenFull)
	}
	if s.files, err = worktree.Open(s.workspace.Root, s.store.Pack(), selection); err != nil {
		return now, err
	}
	s.files.OnProgress(s.workspace.host.Observer.Working("capturing"))
	s.files.LoadCache(filepath.Join(s.workspace.folder(), rundir.CacheFolder))
	s.files.TrustPrevious()
	var previous events.Digest
	if like != "" {
		s.keptOut, previous = rundir.Ignored(like), s.ifStored((&Session{Dir: like}).latest().Tree)
		s.files.KeepOut(s.keptOut)
	}
	now.tree, err = s.files.Capture(ctx, previous)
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

// observe captures the files, and returns a hook's note with all that the capture shows. Whatever keeps
// them from being captured is returned too, and is a gap in the note. The caller holds the worktree's lock.
func (s *Session) observe(ctx context.Context, hook agent.Hook) (turnlog.Note, error) {
	last := s.latest().Sight
	now, err := s.capture(ctx)
	note := turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
	if err != nil {
		return s.withGap(note, err), err
	}
	note.Tree, note.NotCaptured, last.Tree = now.tree, run.NotCaptured(s.files), s.ifStored(last.Tree)
	look := witness.Witness{Root: s.workspace.Root, Store: s.store.Pack(), Running: s.running(), Edited: hook.Call}
	if note.Kind == turnlog.Ended {
		look.Running = append(look.Running, note.Call)
	}
	sight, err := look.Look(ctx, last, now.began, &note.Evidence)
	if err = errors.Join(err, s.store.Commit()); err != nil { // Without Git's part, a colleague's work would pass for the agent's.
		return s.withGap(note, err), err
	}
	options := keepOptions(now.settings)
	options.Large = note.Kind == turnlog.Prompt || note.Kind == turnlog.Began && witness.MayDestroy(note.Call, s.files.Omitted())
	note.Ignored, err = witness.Keep(ctx, s.workspace.Keeper(), s.files, s.store.Pack(), now.tree, options)
	s.place(&note)
	return note, errors.Join(err, s.remember(s.files, sight))
}

// withGap returns a note that has no capture, and says why.
func (s *Session) withGap(note turnlog.Note, cause error) turnlog.Note {
	why, _, _ := strings.Cut(cause.Error(), "\n")
	if errors.Is(cause, context.DeadlineExceeded) {
		why = fmt.Sprintf("the capture took longer than %s", captureTime)
	}
	// It may be shared, so it names no folder of this machine.
	for _, folder := range []string{s.workspace.Root, s.workspace.state, s.workspace.host.Getenv("HOME")} {
		if len(folder) > 1 {
			why = strings.ReplaceAll(why, folder+"/", "")
		}
	}
	note.Evidence = turnlog.Evidence{Gap: transcript.Label(s.secrets().Mask(why))}
	s.place(&note)
	return note
}

// remember leaves in the session's folder what its next capture needs to know of this one.
func (s *Session) remember(files *worktree.Worktree, sight witness.Sight) error {
	if ignored := files.Ignored(); !slices.Equal(ignored, s.keptOut) {
		if err := rundir.SaveIgnored(s.Dir, ignored); err != nil {
			return err
		}
	}
	return sealed.Save(filepath.Join(s.Dir, latestFile), latest{sight, files.LeftOut(), s.secretFiles})
}

// secrets returns what to mask, in the light of the latest capture.
func (s *Session) secrets() *secret.Set {
	files := s.secretFiles
	if s.files == nil || files == nil {
		files = s.latest().SecretFiles
	}
	files = slices.Concat(files, []string{filepath.Join(s.workspace.Root, ".env")}) // That one may be newer than the capture.
	return new(masking.Known).Refresh(s.workspace.host.Environ(), append(rundir.ShownIDs(s.workspace.Store()), s.id), files)
}
