package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// ManifestName is the file that makes a folder a recording.
const ManifestName = "recording.json"

// History is a saved run or a recording, opened only to be read. Its chain is
// verified when it is opened, and each payload when it is read. It is not safe for concurrent use.
type History struct {
	// Given is the path as the user gave it, and Dir its absolute folder. Both are empty for a recording in an fs.FS.
	Given, Dir string
	// Workspace is that of a saved run, unless the run was moved out of it, or the one whose turns were joined.
	Workspace string
	// Own says that it was just joined from runs that this user made, and from no others.
	Own bool
	// LeftOut has the paths that those runs name as left out, among which a .env may be. No event holds this list.
	LeftOut []string

	events []events.Event
	store  Verifiable
	closer io.Closer
	// At most one of these two is set.
	recording *journal.Recording
	run       *journal.Journal
	// pending are the tool steps of a dispatch that is under way, or that a crash cut short.
	pending      []events.Step
	pendingNotes *events.Notes
	attended     bool
	// open says that the last event ends a turn which is still under way.
	open bool
	// local is what the steps that are only in the logs did beside the trees.
	local map[events.DispatchID][]turnlog.Local
	// journalled counts the events that are in the journal, if a session has more in its logs.
	journalled int

	// timeline and valid are worked out when first needed.
	timeline []Point
	valid    *source.Inventory
	verified bool
	// sieve serves the globs in sieved, which are those of the last walk.
	sieve  *source.Sieve
	sieved []string
}

// Open opens a saved run, a recording's directory or its recording.json. It works beside a busy writer.
func Open(path string) (*History, error) {
	dir, err := fsutil.Absolute(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a saved run nor a recording: %w", path, errors.Unwrap(err))
	}
	if rundir.IsImport(dir) {
		return openImport(path, dir)
	}
	if !info.IsDir() || !journal.IsRun(dir) || HasManifest(dir) {
		recording, err := journal.OpenRecording(dir)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		return checked(&History{Given: path, Dir: dir, events: recording.Events(), store: recording.Pack(), closer: recording, recording: recording})
	}
	// These come first, so that the journal has each tree that the steps name, and all that a writer left.
	attended, turns := dirlock.Attended(dir), turnlog.Read(dir)
	run, err := OpenJournal(dir)
	if err != nil {
		return nil, err
	}
	h := &History{Given: path, Dir: dir, events: run.Events(), store: run.Pack(), closer: run, run: run, Workspace: rundir.WorkspaceAround(dir), attended: attended}
	if _, err := checked(h); err != nil {
		return nil, err
	}
	if err := h.addLogs(turns); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// HasManifest reports whether dir is a recording's folder, damaged or not.
func HasManifest(dir string) bool { return fsutil.Exists(filepath.Join(dir, ManifestName)) }

// OpenFS opens the recording at the top of a file system, such as an embedded one.
func OpenFS(files fs.FS) (*History, error) {
	recording, err := journal.OpenRecordingFS(files)
	if err != nil {
		return nil, err
	}
	return checked(&History{events: recording.Events(), store: recording.Pack(), closer: recording, recording: recording})
}

func checked(h *History) (*History, error) {
	if err := checkBeginning(h.events); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func checkBeginning(history []events.Event) error {
	if len(history) == 0 || history[0].Data.Type() != events.TypeRunCreated {
		return refusal.New(refusal.Format, "A run must begin with run.created.").At(1)
	}
	return nil
}

// Close releases the history's files.
func (h *History) Close() error { return h.closer.Close() }

// Events returns the events, which the caller must not change. Event n is at index n-1.
func (h *History) Events() []events.Event { return h.events }

// Created returns the first event's data.
func (h *History) Created() *events.RunCreated { return CreatedOf(h.events) }

// Store holds the payloads, which the caller must only read.
func (h *History) Store() Verifiable { return h.store }

// Recording is nil unless the history lies in a recording's own files.
func (h *History) Recording() *journal.Recording { return h.recording }

// Until returns the history of the first count events. It shares this one's files, and needs no Close.
func (h *History) Until(count int) *History {
	shorter := *h
	if count < len(h.events) {
		shorter.events, shorter.pending, shorter.timeline, shorter.open = h.events[:count], nil, nil, false
	}
	return &shorter
}

// IsRun reports whether this is a saved run, which may still grow, and not a recording.
func (h *History) IsRun() bool { return h.run != nil }

// Outside returns a "destination" refusal if writing to path would change the history itself.
func (h *History) Outside(path string) error {
	if h.Dir != "" && fsutil.Inside(path, h.Dir) {
		return refusal.New(refusal.Destination, "%s lies inside the run or recording, which must stay as it is.", path).
			WithHint("Choose a path outside it.")
	}
	return nil
}

// Digest is the digest of the recording, or of the one that exporting this run would make.
func (h *History) Digest() events.Digest { return journal.DigestOf(h.events) }

// Path returns the moves that the run made through the controller's table, as far as its events are accepted.
func (h *History) Path() (path []controller.Transition) {
	control := controller.New()
	for _, event := range h.events {
		if control.Apply(event.Data) != nil {
			break
		}
		if move := control.State().Move; move.On != "" {
			path = append(path, move)
		}
	}
	return path
}

// OpenJournal opens a saved run's journal, which must have its first event.
func OpenJournal(dir string) (*journal.Journal, error) {
	opened, err := journal.Open(dir)
	if err != nil {
		if refused := refusal.As(err); refused != nil && !strings.Contains(refused.Message, dir) {
			refused.Message += fmt.Sprintf(" The run is in %s.", dir)
		}
		return nil, err
	}
	if len(opened.Events()) == 0 {
		empty := refusal.New(refusal.Incomplete, "The run in %s has no event yet: it is starting, or it stopped while it did.", dir).
			WithHint("If nothing is working on it, start the run again, or replay into a new workspace.")
		return nil, errors.Join(empty, opened.Close())
	}
	return opened, nil
}
