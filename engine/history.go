package engine

import (
	"context"
	"io"
	"io/fs"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/read/stitch"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// History is a saved run or a recording, opened only to be read. Its chain is
// verified when it is opened, and each payload when it is read. It is not safe for concurrent use.
type History struct {
	inner *history.History
	// commits is set if it was just made from a range.
	commits *stitch.Range
}

func newHistory(inner *history.History, err error) (*History, error) {
	if err != nil {
		return nil, err
	}
	return &History{inner: inner}, nil
}

// OpenHistory opens a saved run, a recording's directory or its recording.json, or a shared zip. It works beside a
// busy writer. A thin recording is completed from the Git repository around the current folder, or around the recording.
func OpenHistory(path string) (*History, error) {
	return newHistory(archive.Open(context.Background(), path))
}

// IsHistory reports whether path is a folder that holds a saved run or a recording, damaged or not.
func IsHistory(path string) bool {
	return journal.IsRun(path) || history.HasManifest(path)
}

// OpenHistoryFS opens the recording at the top of a file system, such as an embedded one.
func OpenHistoryFS(files fs.FS) (*History, error) { return newHistory(history.OpenFS(files)) }

// Close releases the history's files.
func (h *History) Close() error { return h.inner.Close() }

// Events returns the events, which the caller must not change. Event n is at index n-1.
func (h *History) Events() []events.Event { return h.inner.Events() }

// Journalled counts the events that will never change. Any after them are those of a session's latest turns, as they stand now:
// a turn that is still under way is given an end, so that it can be read and exported like any other.
func (h *History) Journalled() int { return h.inner.Journalled() }

// IsRun reports whether this is a saved run, which may still grow, and not a recording.
func (h *History) IsRun() bool { return h.inner.IsRun() }

// Outside returns a "destination" refusal if writing to path would change the history itself.
func (h *History) Outside(path string) error { return h.inner.Outside(path) }

// Digest is the digest of the recording, or of the one that exporting this run would make.
func (h *History) Digest() events.Digest { return h.inner.Digest() }

// Payload streams a payload that an event names. Damage is a refusal, at the latest in place of io.EOF.
func (h *History) Payload(ref events.Ref) (io.ReadCloser, error) { return h.inner.Store().Open(ref) }

// Transcript visits each entry of a dispatch's transcript.
func (h *History) Transcript(ref events.Ref, visit func(events.Entry) error) error {
	return h.inner.Transcript(ref, visit)
}

// Path returns the moves that the run made through the controller's table, as far as its events are accepted.
func (h *History) Path() []controller.Transition { return h.inner.Path() }

// Verify checks every payload and all evidence, folds the controller, and returns the status at which
// the events end. It runs nothing. A recording must end where its run did; a saved run may still be under way.
func (h *History) Verify(ctx context.Context, observer Observer) (Status, error) {
	return h.inner.Verify(ctx, observer)
}

// Verified describes a history that is whole.
type Verified = history.Verified

// VerifyHistory is [OpenHistory] and [History.Verify] in one. It keeps few of the events of a recording's directory in memory.
func VerifyHistory(ctx context.Context, path string, observer Observer) (Verified, error) {
	return archive.Verify(ctx, path, observer)
}

// VerifyPayloads validates every tree and hashes all that the events name. Once it has passed, it does not look again.
func (h *History) VerifyPayloads(ctx context.Context, observer Observer) error {
	return h.inner.VerifyPayloads(ctx, observer)
}

// Place is where something is in a history: an event, and one of the payloads that it is the first to name.
type Place = history.Place

// Match is something that a search found. A payload is searched once, at the first place that names it.
type Match = history.Match

// Scan lists what looks secret in any event or payload, earlier trees included.
func (h *History) Scan(ctx context.Context, host Host) ([]Match, error) {
	return h.inner.Scan(ctx, host)
}

// Grep finds exact text in any event or payload, also where JSON has escaped it. It gives the first 20 matches in each.
func (h *History) Grep(ctx context.Context, text string) ([]Match, error) {
	return h.inner.Grep(ctx, text)
}

// Comparison says where two runs part.
type Comparison = history.Comparison

// Compare finds the first event in which two runs differ, and the paths in which their
// final trees do. Times, origin, set-up, prompts, usage, tool steps and output do not count.
func Compare(left, right *History) (Comparison, error) {
	return history.Compare(left.inner, right.inner)
}

// View is the status as far as the events alone tell it: there is no token, and no completion is current.
func (h *History) View() (View, error) { return h.inner.View() }
