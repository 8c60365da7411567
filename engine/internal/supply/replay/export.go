package replay

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// Exported says what an export wrote.
type Exported struct {
	// Manifest is the path of the recording's recording.json.
	Manifest string        `json:"manifest"`
	Digest   events.Digest `json:"recording_sha256"`
	// Secrets lists what looks secret in the recording. Source, check commands and ids are never masked.
	Secrets []history.Match `json:"secrets"`
	// NamesAuthor says that the recording holds a Git commit, with its author, committer and message.
	NamesAuthor bool `json:"names_author"`
}

// Export writes a recording into a new directory: the events, the payloads that they name, and nothing else.
// Source that a saved run's pack has lost is recovered, if its exact bytes are still somewhere in the workspace.
func Export(ctx context.Context, h *history.History, dir string, host caller.Host) (Exported, error) {
	dir, err := fsutil.Absolute(dir)
	if err != nil {
		return Exported{}, err
	}
	if fsutil.Exists(dir) {
		return Exported{}, refusal.New(refusal.Destination, "%s exists, and an export never overwrites.", dir)
	}
	if err := h.Outside(dir); err != nil {
		return Exported{}, err
	}
	if err := h.Exportable(); err != nil {
		return Exported{}, err
	}
	baseline := h.Created().Git
	result := Exported{Manifest: filepath.Join(dir, history.ManifestName), NamesAuthor: baseline != nil && !baseline.Commit.IsZero()}
	result.Digest, err = write(ctx, h, dir, host.Observer, func(store source.Payloads, payloads []history.Payload) (err error) {
		result.Secrets, err = h.Search(ctx, store, payloads, history.FinderOf(h.Secrets(host, store, payloads)))
		return err
	})
	if err == nil {
		if err := isolation.Remember(host, h, h); err != nil {
			host.Observer.Warn("cannot note where the recording came from, so a replay may not know to hide that folder: %v", err)
		}
	}
	return result, err
}

// write verifies the history and writes it as a recording. If inspect is set, it sees the payloads first.
func write(ctx context.Context, h *history.History, dir string, observer caller.Observer, inspect func(source.Payloads, []history.Payload) error) (digest events.Digest, err error) {
	err = Gather(ctx, h, observer, func(store history.Verifiable, payloads []history.Payload) (err error) {
		if inspect != nil {
			err = inspect(store, payloads)
		}
		if err == nil {
			digest, err = WritePayloads(ctx, dir, h.Events(), store, payloads, observer)
		}
		return err
	})
	return digest, err
}

// Gather verifies a history, recovers what its pack has lost, and hands use the payloads and a store that has them all.
func Gather(ctx context.Context, h *history.History, observer caller.Observer, use func(history.Verifiable, []history.Payload) error) (err error) {
	store := &recovery{Verifiable: h.Store(), ctx: ctx, saved: h}
	defer func() {
		if lost := refusal.As(err); lost != nil && lost.Reason == refusal.Payload && h.IsRun() {
			lost.Hint = "No other run, Git revision or current file in the workspace has these exact bytes.\nIf you have them, put them there and try again."
		}
		err = errors.Join(err, store.close())
	}()
	payloads, err := h.Payloads(ctx, store)
	if err != nil {
		return err
	}
	if err := store.recover(payloads, observer); err != nil {
		return err
	}
	if err := history.Unprotected(store, *h.Created()); err != nil {
		return err
	}
	if err := h.Audit(ctx, store); err != nil {
		return history.NameDifferences(store, err)
	}
	return use(store, payloads)
}

// WritePayloads writes a recording of what [Gather] gave into a new directory.
func WritePayloads(ctx context.Context, dir string, recorded []events.Event, store source.Payloads, payloads []history.Payload, observer caller.Observer) (events.Digest, error) {
	opened, size, progress := map[events.Ref]bool{}, int64(0), observer.Working("exporting")
	return journal.WriteRecording(ctx, dir, recorded, history.Versions(history.InPackOrder(payloads)), func(ref events.Ref) (io.ReadCloser, error) {
		if !opened[ref] { // Making a delta opens a payload again.
			opened[ref], size = true, size+ref.Size
			progress(len(opened), size)
		}
		return store.Open(ref)
	}, journal.OptionsFor(events.VersionOf(recorded)))
}
