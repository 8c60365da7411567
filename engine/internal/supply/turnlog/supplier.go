package turnlog

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// The reasons with which a turn ends as failed.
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
}

// Supply returns the event that answers the request, or nil if the logs do not hold it yet.
func (s *Supplier) Supply(_ context.Context, request controller.Request) (events.Data, error) {
	state := s.State()
	at := slices.IndexFunc(s.Turns, func(turn Turn) bool { return turn.Turn > state.Dispatches })
	if at < 0 {
		return nil, nil
	}
	turn := s.Turns[at]
	if turn.Turn > state.Dispatches+1 { // A log was lost, and its turn is all that is.
		turn = Turn{Log: Log{Closed: true}}
	}
	turn.Notes = s.withStoredTrees(turn.Notes)
	prompt, tree := turn.Start()
	if len(turn.Notes) > 0 {
		s.At = turn.Notes[0].At
	}
	switch {
	case request.Kind == controller.Finish && (turn.Closed || s.EndOpen):
		return s.end(turn, state.Source)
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

func (s *Supplier) end(turn Turn, from events.Digest) (events.Data, error) {
	work, err := Assemble(s.Store, from, turn.Notes)
	if err != nil {
		return nil, err
	}
	end := &events.DispatchFinished{Outcome: events.OutcomeFailed, Reason: ReasonOpen, Source: work.Source}
	if end.Notes = (&events.Notes{Hooked: true}); turn.Closed {
		end.Reason = ReasonInterrupted
	}
	for _, note := range turn.Notes {
		s.At = note.At
		end.Usage, end.Model = end.Usage.Add(note.Transcript.Usage), cmp.Or(note.Transcript.Model, end.Model)
		end.Notes.Commits = append(end.Notes.Commits, note.Commits...)
		end.Notes.Operation = cmp.Or(end.Notes.Operation, note.Operation)
		for _, path := range note.NotCaptured {
			end.Notes.NotCaptured = AddNotCaptured(end.Notes.NotCaptured, path)
		}
		if note.Kind == Stopped {
			if end.Report, err = events.Marshal(events.AnswerReport{Answer: answerOf(note)}); err != nil {
				return nil, err
			}
			end.Outcome, end.Reason = events.OutcomeOK, ""
		}
	}
	if err := s.store(&end.Activity, work); err != nil {
		return nil, err
	}
	return end, nil
}

func answerOf(stopped Note) string {
	if messages := stopped.Transcript.Messages; stopped.Text == "" && len(messages) > 0 {
		return shorten(messages[len(messages)-1].Text, maxText)
	}
	return stopped.Text
}

// withStoredTrees forgets each tree that the store lacks, as after a power loss. That costs its step's exactness, and not the turn.
func (s *Supplier) withStoredTrees(notes []Note) []Note {
	notes = slices.Clone(notes)
	for n, note := range notes {
		if _, stored := s.Store.Size(note.Tree); !stored {
			notes[n].Tree = events.Digest{}
		}
	}
	return notes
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
