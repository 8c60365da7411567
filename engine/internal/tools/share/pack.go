package share

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// A job is a history on its way into a file.
type job struct {
	History *history.History
	Host    caller.Host
	Options
}

// Packed is what [job.pack] made.
type Packed struct {
	// Path is empty if the secrets stopped it.
	Path    string
	Secrets []history.Match
	// Base is the commit that a thin file needs.
	Base events.CommitID
	// NamesAuthor says that the file holds a Git commit object.
	NamesAuthor bool
	// ExtraPaths and OnlyInBase are as in [Shared].
	ExtraPaths []string
	OnlyInBase bool
}

// pack writes the file into a private folder, which it also works in.
func (j job) pack(ctx context.Context, folder string) (packed Packed, err error) {
	if err := j.History.Exportable(); err != nil {
		return packed, err
	}
	base, err := j.base(ctx)
	if err != nil {
		return packed, err
	}
	if base != nil {
		defer base.Close()
		packed.Base = base.ID
	}
	dir := filepath.Join(folder, "recording")
	err = j.gather(ctx, folder, base, func(h *history.History, store history.Verifiable, payloads []history.Payload, known *secret.Set) (err error) {
		carried := slices.DeleteFunc(slices.Clone(payloads), func(p history.Payload) bool { return base != nil && base.Gives(p.Ref) })
		packed.NamesAuthor = slices.ContainsFunc(carried, func(p history.Payload) bool { return p.Part == "commit" })
		if packed.Secrets, err = search(ctx, h, store, carried, known, base); err != nil {
			return err
		} else if j.stops(packed) {
			packed.OnlyInBase = base == nil && j.thinHelps(ctx, h, store, carried, known)
			return nil
		}
		if packed.ExtraPaths, err = j.extraPaths(ctx, h, store, payloads); err != nil {
			return err
		}
		if err := isolation.Remember(j.Host, j.History, h); err != nil {
			j.Host.Observer.Warn("cannot note where the recording came from, so a replay may not know to hide that folder: %v", err)
		}
		if base == nil {
			_, err = replay.WritePayloads(ctx, dir, h.Events(), store, payloads, j.Host.Observer)
			return err
		}
		return writeThin(ctx, dir, h.Events(), store, payloads, base)
	})
	if err != nil || j.stops(packed) {
		return packed, err
	}
	if j.Sign != "" {
		if err := archive.Sign(ctx, j.Host.Environ(), dir, j.Sign); err != nil {
			return packed, err
		}
	}
	packed.Path = filepath.Join(folder, "shared.zip")
	file, err := os.Create(packed.Path)
	if err != nil {
		return packed, err
	}
	return packed, errors.Join(archive.Write(file, dir), file.Close(), os.RemoveAll(dir))
}

// search lists the secrets in what would travel. Of a thin file's, it passes over those that the base holds.
func search(ctx context.Context, h *history.History, store source.Payloads, carried []history.Payload, known *secret.Set, base *git.Revision) ([]history.Match, error) {
	found, err := h.Search(ctx, store, carried, history.FinderOf(known))
	if err != nil || len(found) == 0 || base == nil {
		return found, err
	}
	if known, err = exceptBase(known, base); err != nil {
		return nil, err
	}
	return h.Search(ctx, store, carried, history.FinderOf(known))
}

// thinHelps reports whether the file would hold no secret if it were thin.
func (j job) thinHelps(ctx context.Context, h *history.History, store source.Payloads, payloads []history.Payload, known *secret.Set) bool {
	base, _ := archive.FindCommit(ctx, j.baseRevision(), j.folders()) // This only adds to advice.
	if base == nil {
		return false
	}
	defer base.Close()
	found, err := search(ctx, h, store, slices.DeleteFunc(payloads, func(p history.Payload) bool { return base.Gives(p.Ref) }), known, base)
	return err == nil && len(found) == 0
}

func (j job) stops(packed Packed) bool { return len(packed.Secrets) > 0 && !j.AllowSecrets }

// gather hands use the verified history that is to travel, and the secrets that the original knows.
func (j job) gather(ctx context.Context, folder string, base *git.Revision, use func(*history.History, history.Verifiable, []history.Payload, *secret.Set) error) error {
	return replay.Gather(ctx, j.History, j.Host.Observer, func(store history.Verifiable, payloads []history.Payload) error {
		known := j.History.Secrets(j.Host, store, payloads)
		redaction := events.Redaction{From: j.History.Digest(), Secrets: j.Redact, Without: j.Without, NoTranscripts: j.NoTranscripts}
		if j.Verify.Setup != nil {
			// An empty one would bring back the inferred installs.
			redaction.Setup = cmp.Or(*j.Verify.Setup, "true")
		}
		if !redaction.TookOut() && redaction.Setup == "" {
			return use(j.History, store, payloads, known)
		}
		if j.Redact && base != nil {
			var err error
			if known, err = exceptBase(known, base); err != nil {
				return err
			}
		}
		scratch, err := journal.Create(folder, journal.Options{})
		if err != nil {
			return err
		}
		defer scratch.Close()
		redacted, dropped, err := redact(ctx, j.History.Events(), history.Layer(store, scratch.Pack()), redaction, known)
		if err != nil {
			return fmt.Errorf("redact the recording: %w", err)
		}
		for _, glob := range j.Without {
			list := ignore.Parse(glob)
			if !strings.HasPrefix(glob, "!") && !slices.ContainsFunc(dropped, func(path string) bool { return covers(list, path) }) {
				j.Host.Observer.Warn("--without %s drops nothing; a glob is read as in a .gitignore at the top of the workspace", glob)
			}
		}
		return replay.Gather(ctx, redacted, j.Host.Observer, func(store history.Verifiable, payloads []history.Payload) error {
			return use(redacted, store, payloads, known)
		})
	})
}

// baseRevision is the one that was named, or else the commit on which the history began. It may be empty.
func (j job) baseRevision() string {
	if baseline := j.History.Created().Git; j.Base == "" && baseline != nil {
		return string(baseline.Head)
	}
	return j.Base
}

// folders are where the author's repository may be.
func (j job) folders() []string { return []string{j.History.Workspace, "."} }

// base returns nil unless the file is to be thin.
func (j job) base(ctx context.Context) (*git.Revision, error) {
	revision := j.baseRevision()
	switch {
	case j.Base == "" && !j.Thin:
		return nil, nil
	case revision == "":
		return nil, errors.New("the recording does not name a commit on which it began; name one that its reader has with --base, or leave out --thin")
	}
	base, err := archive.FindCommit(ctx, revision, j.folders())
	if base == nil && err == nil {
		err = fmt.Errorf("a thin recording needs the commit %s, which no repository here has; name another with --base, or leave out --thin", revision)
	}
	return base, err
}

// writeThin lists the base's payloads first, so that a changed file or directory is a delta against the one at its path.
func writeThin(ctx context.Context, dir string, recorded []events.Event, store history.Verifiable, payloads []history.Payload, base *git.Revision) error {
	var given []history.Payload
	for _, entry := range base.Entries {
		place := history.Place{Part: history.PartFile, Path: entry.Name}
		if entry.Kind == events.Directory {
			place.Part = history.PartDirectory
		}
		given = append(given, history.Payload{Place: place, Ref: entry.Ref})
	}
	list := history.Versions(append(given, history.InPackOrder(payloads)...))
	for n := range given {
		list[n].Omit = true
	}
	_, err := journal.WriteRecording(ctx, dir, recorded, list, func(ref events.Ref) (io.ReadCloser, error) {
		if base.Gives(ref) {
			return base.Open(ref)
		}
		return store.Open(ref)
	}, journal.OptionsFor(events.VersionOf(recorded)))
	if err != nil {
		return err
	}
	return archive.MarkThin(dir, base.ID)
}

// Publish copies a packed file to a path at which there is nothing.
func Publish(packed, path string) error {
	from, err := os.Open(packed)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Sync(), to.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
