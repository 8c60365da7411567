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
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/supply/socket"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/events"
)

// A watch follows one dispatch: its transcript, its tool receipts and its tool steps.
type watch struct {
	dispatch events.Dispatch
	pack     source.Payloads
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

	recorder *recorder
	hooks    *hookReports
	marks    *socket.Listener
	stopOnce sync.Once
	notes    []turnlog.Note
}

func (s *Supplier) watch(ctx context.Context, dispatch events.Dispatch, interval time.Duration) (*watch, error) {
	unmasked, err := spool.New()
	if err != nil {
		return nil, err
	}
	w := &watch{dispatch: dispatch, pack: s.run.Pack(), tell: s.run.Host.Observer, known: s.run.Secrets(), unmasked: unmasked}
	if w.recorder, err = s.record(context.WithoutCancel(ctx), dispatch, interval); err != nil {
		return nil, errors.Join(err, unmasked.Close())
	}
	w.env = slices.DeleteFunc(slices.Clone(s.run.Host.Environ()), func(variable string) bool {
		return strings.HasPrefix(variable, socket.Variable+"=")
	})
	w.hooks = &hookReports{recorder: w.recorder, known: w.known, workspace: s.run.Workspace, transcriptFromHooks: s.command != nil, counted: map[string]counted{}}
	receive := w.hooks.receive
	if !s.run.State().Created.Version().Features().Sessions { // The run's format has no room for what hooks say.
		receive = func(string, []byte) error { return nil }
	}
	mark := func(label string) error {
		return w.recorder.await(request{Note: turnlog.Note{Kind: turnlog.Mark, Text: transcript.Label(w.known.Mask(label))}})
	}
	if w.marks, err = socket.Listen(mark, receive); err != nil {
		w.tell.Warn("`autocode mark` will do nothing in %s: %v", w.dispatch.ID(), err)
	} else {
		w.env = append(w.env, w.marks.Variable())
	}
	return w, nil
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
		w.recorder.stream(transcript.Label(call))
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
		if w.notes, missed = w.recorder.stop(); errors.Join(err, missed) != nil {
			w.tell.Warn("some tool steps of %s may be missing: %v", w.dispatch.ID(), errors.Join(err, missed))
		}
	})
}

func (w *watch) close() {
	w.stop()
	w.unmasked.Close()
}

// store masks what was watched and puts it in the pack. It returns the tool receipts.
func (w *watch) store(activity *events.Activity, work turnlog.Work, known *secret.Set) (receipts []events.ToolReceipt, err error) {
	if w.hooks.transcriptFromHooks {
		for _, entry := range work.Entries {
			w.write(entry)
		}
	} else {
		linkCalls(work.Steps, w.labels)
	}
	size, err := w.unmasked.Seek(0, io.SeekCurrent)
	if err := errors.Join(w.trouble, err); err != nil {
		return nil, fmt.Errorf("keep the transcript of %s: %w", w.dispatch.ID(), err)
	}
	activity.Usage, activity.Model, activity.Notes = work.Usage, known.Mask(work.Model), work.Notes
	if size > 0 {
		if activity.Transcript, receipts, err = w.storeTranscript(size, known); err != nil {
			return nil, err
		}
	}
	if len(receipts) > 0 {
		if activity.Receipts, err = evidence.Save(w.pack, events.ToolReceipts{Dispatch: w.dispatch.ID(), Commands: receipts}); err != nil {
			return nil, err
		}
	}
	if len(work.Steps) > 0 {
		for n, step := range work.Steps {
			work.Steps[n].Label = transcript.Label(known.Mask(step.Label))
		}
		activity.Steps, err = evidence.Save(w.pack, work.Steps)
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
