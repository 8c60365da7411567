package turnlog

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// The reasons with which a turn ends as failed. They are for people to read.
const (
	// ReasonInterrupted is that of a turn which the agent never finished.
	ReasonInterrupted = "interrupted"
	// ReasonOpen ends, for a reader only, a turn that is still under way.
	ReasonOpen = "the turn is still under way"
)

// Supplier answers a session's requests from the logs of its turns.
type Supplier struct {
	Turns []Turn
	Store source.Payloads
	// State returns the state of the controller whose requests it answers.
	State func() controller.State
	// EndOpen also ends a turn that is still under way, which no journal may be told.
	EndOpen bool
	// At is when the latest event that it supplied happened.
	At time.Time
	// Open says that the latest event ends a turn which is still under way.
	Open bool
	// Keep is given what a turn's steps did beside the trees, before the turn's end is supplied.
	Keep func(events.DispatchID, []Local) error
}

// Supply returns the event that answers the request, or nil if the logs do not hold it yet.
func (s *Supplier) Supply(_ context.Context, request controller.Request) (events.Data, error) {
	state := s.State()
	at := slices.IndexFunc(s.Turns, func(turn Turn) bool { return turn.Turn > state.Dispatches })
	if at < 0 {
		return nil, nil
	}
	turn := s.Turns[at]
	if turn.Turn > state.Dispatches+1 { // This turn's log is missing, so record an empty turn.
		turn = Turn{Log: Log{Closed: true}}
	}
	turn.Notes = withStoredTrees(s.Store, turn.Notes)
	prompt, tree := turn.Start()
	if len(turn.Notes) > 0 {
		s.At = turn.Notes[0].At
	} else if !turn.Closed {
		return nil, nil // Its first note could not be written.
	}
	switch {
	case request.Kind == controller.Finish && (turn.Closed || s.EndOpen):
		return s.end(turn, request.Dispatch.ID(), state)
	case request.Kind == controller.Finish:
		return nil, nil
	case request.Kind != controller.Start:
		return &events.DecisionMade{Kind: events.DecisionFollowUp, Text: prompt}, nil
	case tree.IsZero() && !turn.Closed && !s.EndOpen:
		return nil, nil // A later hook may yet capture the tree on which the turn began.
	case !tree.IsZero() && tree != state.Source:
		return &events.SourceEdited{Source: tree}, nil
	}
	started := &events.DispatchStarted{Dispatch: request.Dispatch}
	if prompt != "" {
		var err error
		if started.Prompt, err = s.Store.Put([]byte(prompt)); err != nil {
			return nil, err
		}
	}
	return started, nil
}

func (s *Supplier) end(turn Turn, dispatch events.DispatchID, state controller.State) (events.Data, error) {
	work, err := Assemble(s.Store, state.Source, turn.Notes, state.Created.Version())
	if err != nil {
		return nil, err
	}
	end := &events.DispatchFinished{Outcome: events.OutcomeFailed, Reason: ReasonInterrupted, Source: work.Source}
	if end.Usage, end.Model, end.Notes = work.Usage, work.Model, work.Notes; len(turn.Notes) == 0 {
		end.Notes.NotCaptured = []events.NotCaptured{{Path: events.WholeTree, Why: "what its hooks reported is lost"}}
	}
	if s.Open = !turn.Closed; s.Open {
		end.Reason = ReasonOpen
	}
	for _, note := range turn.Notes {
		if s.At = note.At; note.Kind == Stopped {
			if end.Report, err = events.Marshal(events.AnswerReport{Answer: answerOf(note, work.Entries)}); err != nil {
				return nil, err
			}
			end.Outcome, end.Reason, s.Open = events.OutcomeOK, "", false
		}
	}
	if err := errors.Join(s.store(&end.Activity, work), s.Keep(dispatch, work.Local)); err != nil {
		return nil, err
	}
	return end, nil
}

// answerOf is the last message if the stop gave no answer.
func answerOf(stopped Note, entries []events.Entry) string {
	for _, entry := range slices.Backward(entries) {
		if stopped.Text == "" && entry.Kind == events.EntryMessage {
			return shorten(entry.Text, maxText)
		}
	}
	return stopped.Text
}

func (s *Supplier) store(activity *events.Activity, work Work) (err error) {
	if len(work.Steps) > 0 {
		if activity.Steps, err = evidence.Save(s.Store, work.Steps); err != nil {
			return err
		}
	}
	if len(work.Entries) == 0 {
		return nil
	}
	var lines bytes.Buffer
	for _, entry := range work.Entries {
		if err := transcript.Write(&lines, entry); err != nil {
			return err
		}
	}
	activity.Transcript, err = s.Store.PutFrom(bytes.NewReader(lines.Bytes()))
	return err
}
