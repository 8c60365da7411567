package events

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/autocode/autocode/refusal"
)

// Event is one line of a journal.
type Event struct {
	// Seq counts from 1.
	Seq int
	// Prev is the hash of the event before, and zero for the first.
	Prev Digest
	At   time.Time
	Data Data
	// Line is the event exactly as it is stored, without a line end.
	Line []byte
}

// Type names the kind of an event.
type Type string

// Data is what an event says. The implementations are the pointers to this package's nine event types.
type Data interface {
	fmt.Stringer
	Type() Type
	validate(Version) error
}

type envelope struct {
	Seq  int            `json:"seq"`
	Prev string         `json:"prev"`
	Type Type           `json:"type"`
	At   time.Time      `json:"at"`
	Data jsontext.Value `json:"data"`
	Ext  jsontext.Value `json:"ext,omitzero"`
}

// New encodes data as the event that follows the one hashed as prev. The result is what
// [Version.Decode] makes of its line, so nothing is written that the run's format cannot hold.
func (v Version) New(seq int, prev Digest, at time.Time, data Data) (Event, error) {
	body, err := Marshal(data)
	if err != nil {
		return Event{}, fmt.Errorf("encode %s: %w", data.Type(), err)
	}
	outer := envelope{Seq: seq, Type: data.Type(), At: at.UTC().Truncate(time.Millisecond), Data: body}
	if seq > 1 {
		outer.Prev = prev.String()
	}
	line, err := Marshal(outer)
	if err != nil {
		return Event{}, fmt.Errorf("encode %s: %w", data.Type(), err)
	}
	return v.Decode(line)
}

// Decode parses one line, without its line end, and keeps it as the event's Line. A run.created is read
// in the version that it names. The error is a "format" or "limit" refusal. The chain is the caller's to verify.
func (v Version) Decode(line []byte) (Event, error) {
	if len(line) > MaxEventLine {
		return Event{}, refusal.New(refusal.Limit, "An event line is longer than the limit of 8 MiB.")
	}
	event, err := v.decode(line)
	if err != nil {
		return Event{}, refusal.New(refusal.Format, "The event cannot be read: %v.", err)
	}
	if what := oversized(event.Data); what != "" {
		return Event{}, refusal.New(refusal.Limit, "The event's %s is larger than the limit of 1 MiB.", what)
	}
	return event, nil
}

func oversized(data Data) string {
	switch data := data.(type) {
	case *RunCreated:
		if len(data.Brief) > MaxText {
			return "brief"
		}
	case *DispatchFinished:
		if len(data.Report) > MaxText { // Another writer's spacing and escapes do not count.
			if compact, _ := Canonical(data.Report); len(compact) > MaxText {
				return "report"
			}
		}
	}
	return ""
}

func (v Version) decode(line []byte) (Event, error) {
	var outer envelope
	if err := Unmarshal(line, &outer); err != nil {
		return Event{}, err
	}
	event := Event{Seq: outer.Seq, At: outer.At, Data: newData(outer.Type), Line: line}
	switch {
	case event.Data == nil:
		return event, fmt.Errorf("unknown type %.80q", outer.Type)
	case outer.Seq < 1:
		return event, fmt.Errorf("seq is %d, and counts from 1", outer.Seq)
	case outer.Seq == 1 && outer.Prev != "":
		return event, errors.New("the first event has a prev")
	case outer.Ext != nil && outer.Ext.Kind() != '{':
		return event, errors.New("ext is not an object")
	}
	if outer.Seq > 1 {
		if err := event.Prev.UnmarshalText([]byte(outer.Prev)); err != nil {
			return event, fmt.Errorf("prev: %w", err)
		}
	}
	if outer.Type == TypeRunCreated {
		var err error
		if v, err = namedVersion(outer.Data); err != nil {
			return event, err
		}
	}
	if err := v.Unmarshal(outer.Data, event.Data); err != nil {
		return event, fmt.Errorf("%s: %w", outer.Type, err)
	}
	if err := event.Data.validate(v); err != nil {
		return event, fmt.Errorf("%s: %w", outer.Type, err)
	}
	return event, nil
}

// namedVersion comes before strict decoding, so that a later release's recording is named as one.
func namedVersion(data []byte) (Version, error) {
	named := struct {
		Format int `json:"format"`
		Rules  int `json:"rules"`
	}(versions[0]) // Strict decoding reports a missing key.
	if err := json.Unmarshal(data, &named); err != nil {
		return Version{}, explain(err)
	}
	return Version(named), Version(named).Validate()
}

// Hash is what the next event holds as its Prev.
func (e Event) Hash() Digest { return Sum(e.Line) }

// String is the event's one text form: its number, type and gist.
func (e Event) String() string { return fmt.Sprintf("%d %s %s", e.Seq, e.Data.Type(), e.Data.String()) }

// SourceAfter returns the tree that the workspace holds after the event, given the one before it.
func (e Event) SourceAfter(before Digest) Digest {
	switch data := e.Data.(type) {
	case *RunCreated:
		return data.Source
	case *DispatchFinished:
		return data.Source
	case *DispatchAbandoned:
		return data.Source
	case *ChecksFinished:
		return data.SourceAfter
	case *SourceEdited:
		return data.Source
	}
	return before
}

// Activity returns what the agent did, if the event ends a dispatch.
func (e Event) Activity() (activity Activity, ok bool) {
	switch data := e.Data.(type) {
	case *DispatchFinished:
		return data.Activity, true
	case *DispatchAbandoned:
		return data.Activity, true
	}
	return Activity{}, false
}
