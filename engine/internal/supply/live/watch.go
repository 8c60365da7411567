package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autocode/autocode/engine/internal/agent/provider"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/supply/steps"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

// A watch follows one dispatch: its transcript, its tool receipts and its tool steps.
type watch struct {
	dispatch events.DispatchID
	pack     source.Payloads
	files    *worktree.Worktree
	tell     caller.Observer
	// env is the agent's, through which it can ask for a mark.
	env []string
	// known are the secrets at the start. The transcript waits for those at the end, which may be more.
	known *secret.Set

	// unmasked is the transcript so far.
	unmasked *os.File
	trouble  error
	// labels are those of its calls.
	labels []string

	recorder *steps.Recorder
	hooks    *hookReports
	marks    *steps.Listener
	stopOnce sync.Once
	steps    []events.Step

	// missed holds paths that some capture of the dispatch had to leave out.
	missed     []events.NotCaptured
	missedLock sync.Mutex
}

// noteMissed adds what the last capture had to leave out, and returns all so far.
func (w *watch) noteMissed() []events.NotCaptured {
	w.missedLock.Lock()
	defer w.missedLock.Unlock()
	for _, path := range run.NotCaptured(w.files) {
		w.missed = turnlog.AddNotCaptured(w.missed, path)
	}
	return w.missed
}

func (s *Supplier) watch(ctx context.Context, dispatch events.Dispatch, interval time.Duration) (*watch, error) {
	tree, err := s.run.Files()
	if err != nil {
		return nil, err
	}
	unmasked, err := spool.New()
	if err != nil {
		return nil, err
	}
	w := &watch{dispatch: dispatch.ID(), pack: s.run.Pack(), files: tree, tell: s.run.Host.Observer, known: s.run.Secrets(), unmasked: unmasked}
	w.recorder = steps.Start(context.WithoutCancel(ctx), dispatch.Source, interval, func(ctx context.Context) (events.Digest, error) {
		defer w.noteMissed()
		return tree.Capture(ctx, dispatch.Source)
	}, s.stepKeeper(dispatch, w.known))
	w.env = slices.DeleteFunc(slices.Clone(s.run.Host.Environ()), func(variable string) bool {
		return strings.HasPrefix(variable, steps.SocketVariable+"=")
	})
	w.hooks = &hookReports{watch: w, workspace: s.run.Workspace, tells: s.command != nil, offsets: map[string]int64{}}
	w.recorder.TakeHooks(w.hooks.assemble)
	receive := w.hooks.receive
	if !s.run.State().Created.Version().Features().Sessions { // The run's format has no room for what hooks say.
		receive = func(string, []byte) error { return nil }
	}
	if w.marks, err = steps.Listen(w.recorder, receive); err != nil {
		w.tell.Warn("`autocode mark` will do nothing in %s: %v", w.dispatch, err)
	} else {
		w.env = append(w.env, w.marks.Variable())
	}
	return w, nil
}

// stepKeeper returns the function that makes each step of a dispatch outlive a crash.
func (s *Supplier) stepKeeper(dispatch events.Dispatch, known *secret.Set) func(events.Step) {
	durable, failed := dispatch.Source, false
	return func(step events.Step) {
		step.Label = transcript.Label(known.Mask(step.Label))
		// The steps are still in memory, and the dispatch's end reports a journal that cannot be written.
		failed = failed || step.Source != durable && s.run.Sync() != nil || rundir.AddStep(s.run.Dir, dispatch.ID(), step) != nil
		durable = step.Source
	}
}

func (w *watch) observer() provider.Observer {
	return provider.Observer{
		Entry:   w.note,
		Calling: func(call string) { caller.Tell(w.tell.Calling, w.known.Mask(call)) },
		Usage:   w.tell.Usage,
	}
}

func (w *watch) note(entry events.Entry) {
	if entry.Kind == events.EntryTool {
		call := w.known.Mask(transcript.Call(entry))
		w.labels = append(w.labels, transcript.Label(call))
		w.recorder.Note(transcript.Label(call))
		caller.Tell(w.tell.Calling, call)
	}
	w.write(entry)
}

func (w *watch) write(entry events.Entry) {
	if w.trouble == nil {
		w.trouble = transcript.Write(w.unmasked, entry)
	}
}

// stop waits for the captures that are under way.
func (w *watch) stop() {
	w.stopOnce.Do(func() {
		var err error
		if w.marks != nil {
			err = w.marks.Close()
		}
		var missed error
		if w.steps, missed = w.recorder.Stop(); errors.Join(err, missed) != nil {
			w.tell.Warn("some tool steps of %s may be missing: %v", w.dispatch, errors.Join(err, missed))
		}
	})
}

func (w *watch) close() {
	w.stop()
	w.unmasked.Close()
}

// store masks what was watched and puts it in the pack. It returns the tool receipts.
func (w *watch) store(activity *events.Activity, known *secret.Set) (receipts []events.ToolReceipt, err error) {
	size, err := w.unmasked.Seek(0, io.SeekCurrent)
	if err := errors.Join(w.trouble, err); err != nil {
		return nil, fmt.Errorf("keep the transcript of %s: %w", w.dispatch, err)
	}
	activity.Usage, activity.Model = w.hooks.usage, known.Mask(w.hooks.model)
	if size > 0 {
		if activity.Transcript, receipts, err = w.storeTranscript(size, known); err != nil {
			return nil, err
		}
	}
	if len(receipts) > 0 {
		if activity.Receipts, err = evidence.Save(w.pack, events.ToolReceipts{Dispatch: w.dispatch, Commands: receipts}); err != nil {
			return nil, err
		}
	}
	if len(w.steps) > 0 {
		linkCalls(w.steps, w.labels)
		for n, step := range w.steps {
			w.steps[n].Label = transcript.Label(known.Mask(step.Label))
		}
		activity.Steps, err = evidence.Save(w.pack, w.steps)
	}
	return receipts, err
}

func (w *watch) storeTranscript(size int64, known *secret.Set) (ref events.Ref, receipts []events.ToolReceipt, err error) {
	// The receipts must fit in a document however they are escaped. A command that would not is only in the transcript.
	room := events.MaxDocument / 12
	ref, err = spool.Store(w.pack, func(masked io.Writer) error {
		return transcript.Read(io.NewSectionReader(w.unmasked, 0, min(size, events.MaxFileSize/2)), func(entry events.Entry) error {
			entry = masking.Entry(entry, known)
			if cost := len(entry.Command) + 8; entry.Kind == events.EntryTool && entry.Tool == "" && cost <= room {
				receipts = append(receipts, events.ToolReceipt{Command: entry.Command, ExitCode: entry.ExitCode})
				room -= cost
			}
			return transcript.Write(masked, entry)
		})
	})
	return ref, receipts, err
}
