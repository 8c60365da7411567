package session

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// callsFile, in a worktree's folder, remembers an [activity].
const callsFile = "calls"

// activity is what the sessions in one worktree know of each other.
type activity struct {
	// Order is that of the latest note, and Tree the latest capture, by any of them.
	Order events.Order
	Tree  events.Digest
	// Calls are those that can still write, in the order in which they began.
	Calls []activeCall
}

// An activeCall is running, goes on in the background, or has edited a file that a formatter may yet rewrite.
type activeCall struct {
	Session string
	Order   events.Order
	Call    turnlog.Call
	// Tree was captured as it began, and OnlyNamed is as in [turnlog.Evidence].
	Tree      events.Digest `json:",omitzero"`
	OnlyNamed bool          `json:",omitzero"`
	Passed    bool          `json:",omitzero"`
}

func (w *Workspace) activity() (shared activity) {
	sealed.Load(filepath.Join(w.folder(), callsFile), &shared)
	shared.Calls = slices.DeleteFunc(shared.Calls, func(each activeCall) bool { return time.Since(each.Call.Entry.Began) > abandonedAfter })
	return shared
}

// hasRunningCall reports whether a call that can write anywhere has begun here, and not ended.
func (w *Workspace) hasRunningCall() bool {
	return slices.ContainsFunc(w.activity().Calls, func(each activeCall) bool {
		return each.Call.Facts().Kind == owner.Runs && each.Call.Entry.Ended.IsZero() && !each.Passed
	})
}

func (w *Workspace) saveActivity(shared activity) error {
	return sealed.Update(filepath.Join(w.folder(), callsFile), shared)
}

func (c activeCall) asOther() turnlog.OtherCall {
	facts := c.Call.Facts()
	facts.Session, facts.Passed = c.Session, c.Passed
	return turnlog.OtherCall{ID: c.Call.ID, Order: c.Order, Call: facts}
}

func (s *Session) name() string { return filepath.Base(s.Dir) }

// running returns this session's active calls.
func (s *Session) running() (calls []turnlog.Call) {
	for _, each := range s.shared.Calls {
		if each.Session == s.name() {
			calls = append(calls, each.Call)
		}
	}
	return calls
}

// busy reports whether a call that may itself change files has begun and not ended.
func (s *Session) busy() bool {
	return slices.ContainsFunc(s.running(), func(call turnlog.Call) bool { return call.Entry.Ended.IsZero() && !call.Delegates })
}

// place gives a note its order, and the other sessions' calls that may have made what its capture found.
func (s *Session) place(note *turnlog.Note) {
	s.shared.Order = s.shared.Order.Next(note.At)
	note.Order, s.shared.Tree = s.shared.Order, cmp.Or(note.Tree, s.shared.Tree)
	for _, each := range s.shared.Calls {
		if each.Session != s.name() && !each.Call.Delegates {
			note.Others = append(note.Others, each.asOther())
		}
	}
}

// track brings the active calls up to date with a note. The other sessions that have one are told what their
// own captures will not show: a call that has ended meanwhile, and changes to ignored files.
func (s *Session) track(note *turnlog.Note) {
	news := turnlog.Note{Kind: turnlog.Seen, At: note.At, Evidence: turnlog.Evidence{Ignored: note.Ignored}}
	at := slices.IndexFunc(s.shared.Calls, func(each activeCall) bool {
		return each.Session == s.name() && each.Call.ID == note.Call.ID && each.Call.Entry.Ended.IsZero()
	})
	switch {
	case note.Kind == turnlog.Began && at < 0 && !note.Call.ReadOnly:
		call := note.Call
		call.Entry = events.Entry{Tool: call.Entry.Tool, Command: fmt.Sprintf("%.4000s", call.Entry.Command), Began: note.At}
		s.shared.Calls = append(s.shared.Calls, activeCall{Session: s.name(), Order: note.Order, Call: call, Tree: note.Tree, OnlyNamed: note.OnlyNamed})
	case note.Kind == turnlog.Ended && at >= 0:
		call := &s.shared.Calls[at].Call
		call.Entry.Ended, call.Entry.Failed, call.Duration, call.Background = note.At, note.Call.Entry.Failed, note.Call.Duration, note.Call.Background
		note.Call.Entry.Began, news.Others = call.Entry.Began, []turnlog.OtherCall{s.shared.Calls[at].asOther()}
		if len(s.neighbours()) > 0 && call.Background == "" {
			news.Others[0].Changed = s.changedBetween(s.shared.Calls[at].Tree, note.Tree)
		}
		for n, earlier := range s.shared.Calls[:at] {
			s.shared.Calls[n].Passed = earlier.Passed || earlier.Session == s.name() && earlier.Call.Entry.Ended.IsZero()
		}
	}
	if len(news.Others)+len(news.Ignored) > 0 {
		for _, log := range s.neighbourLogs() {
			_ = log.Append(news) // Without it, that session judges by the calls that it knows of.
		}
	}
	s.shared.Calls = slices.DeleteFunc(s.shared.Calls, func(each activeCall) bool {
		switch call := each.Call; {
		case each.Session != s.name() || call.Entry.Ended.IsZero() || note.Tree.IsZero():
			return false
		case call.Background != "":
			return note.Kind == turnlog.Notice && note.Call.Background == call.Background
		default:
			return call.Facts().Kind != owner.Edits || note.At.Sub(call.Entry.Ended) > owner.FormatterTime
		}
	})
}

// forgetCalls is for the end of a turn.
func (s *Session) forgetCalls() {
	s.shared.Calls = slices.DeleteFunc(s.shared.Calls, func(each activeCall) bool { return each.Session == s.name() })
}

// neighbours lists the folders of the other sessions that have an active call.
func (s *Session) neighbours() (dirs []string) {
	for _, each := range s.shared.Calls {
		if dir := filepath.Join(s.workspace.Store(), rundir.SessionsFolder, each.Session); dir != s.Dir && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (s *Session) neighbourLogs() (logs []turnlog.Log) {
	for _, dir := range s.neighbours() {
		if log, open := turnlog.Current(dir); open {
			logs = append(logs, log)
		}
	}
	return logs
}

// changedBetween lists the paths that differ between two captures. It is nil if they are many, or not known.
func (s *Session) changedBetween(from, to events.Digest) []string {
	const most = 1000
	if from.IsZero() || to.IsZero() {
		return nil
	}
	changes, err := source.Diff(s.store.Pack(), from, to)
	if err != nil || len(changes) > most {
		return nil
	}
	return append([]string{}, history.PathsOf(changes)...)
}
