package engine

import (
	"context"
	"io"
	"io/fs"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// History is a saved run or a recording, opened only to be read. Its chain is
// verified when it is opened, and each payload when it is read. It is not safe for concurrent use.
type History struct {
	inner    *history.History
	timeline []Point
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

// View is the status as far as the events alone tell it: there is no token, and no completion is current.
// If the controller refuses an event, the view is of the events before it, and holds that refusal.
func (h *History) View() (View, error) {
	standing, err := h.inner.Standing()
	if err != nil {
		return View{}, err
	}
	view := viewOf(standing)
	if view.Status == StatusRunning {
		view.Needs.Unattended = !h.inner.Attended() && !standing.TurnUnderWay()
	}
	return view, nil
}

// Path returns the moves that the run made through the controller's table, as far as its events are accepted.
func (h *History) Path() []controller.Transition { return h.inner.Path() }

// Verify checks every payload and all evidence, folds the controller, and returns the status at which
// the events end. It runs nothing. A recording must end where its run did; a saved run may still be under way.
func (h *History) Verify(ctx context.Context, observer Observer) (Status, error) {
	status, err := h.inner.Verify(ctx, caller.Observer(observer))
	return Status(status), err
}

// Verified describes a history that is whole.
type Verified struct {
	Events int
	// Digest is as [History.Digest] gives it.
	Digest events.Digest
	// Status is the one at which the events end.
	Status Status
}

// VerifyHistory is [OpenHistory] and [History.Verify] in one. It keeps few of the events of a recording's directory in memory.
func VerifyHistory(ctx context.Context, path string, observer Observer) (Verified, error) {
	found, err := archive.Verify(ctx, path, caller.Observer(observer))
	if err != nil {
		return Verified{}, err
	}
	return Verified{found.Events, found.Digest, Status(found.Status)}, nil
}

// VerifyPayloads validates every tree and hashes all that the events name. Once it has passed, it does not look again.
func (h *History) VerifyPayloads(ctx context.Context, observer Observer) error {
	return h.inner.VerifyPayloads(ctx, caller.Observer(observer))
}

// Place is where something is in a history: an event, and one of the payloads that it is the first to name.
type Place struct {
	Seq int `json:"seq"`
	// Dispatch is the one that the event starts or ends, if any.
	Dispatch events.DispatchID `json:"dispatch,omitempty"`
	// Part is "event", "file", "directory", "prompt", "transcript", "receipts", "steps", "summary", "output" or "commit".
	Part string `json:"part"`
	// Path is that of a file or directory.
	Path string `json:"path,omitempty"`
}

func (p Place) String() string { return history.Place(p).String() }

// Match is something that a search found. A payload is searched once, at the first place that names it.
type Match struct {
	Place
	// Line counts from 1 within the event or payload.
	Line int `json:"line"`
	// Text is the surroundings of a match of Grep. For Scan it is the kind of secret, and never the secret.
	Text string `json:"text"`
}

func matchOf(match history.Match) Match { return Match{Place(match.Place), match.Line, match.Text} }

// Scan lists what looks secret in any event or payload, earlier trees included.
func (h *History) Scan(ctx context.Context, host Host) ([]Match, error) {
	matches, err := h.inner.Scan(ctx, host.inner())
	return convert(matches, matchOf), err
}

// Grep finds exact text in any event or payload, also where JSON has escaped it. It gives the first 20 matches in each.
func (h *History) Grep(ctx context.Context, text string) ([]Match, error) {
	matches, err := h.inner.Grep(ctx, text)
	return convert(matches, matchOf), err
}

// Comparison says where two runs part.
type Comparison struct {
	Same bool `json:"same"`
	// Seq is the first event that differs, Field what differs in it, and Left and Right the two values.
	Seq      int               `json:"seq,omitempty"`
	Dispatch events.DispatchID `json:"dispatch,omitempty"`
	Field    string            `json:"field,omitempty"`
	Left     string            `json:"left,omitempty"`
	Right    string            `json:"right,omitempty"`
	// Changes lead from the left run's final tree to the right one's.
	Changes []Change `json:"-"`
}

// Compare finds the first event in which two runs differ, and the paths in which their
// final trees do. Times, origin, set-up, prompts, usage, tool steps and output do not count.
func Compare(left, right *History) (Comparison, error) {
	result, err := history.Compare(left.inner, right.inner)
	return Comparison(result), err
}
