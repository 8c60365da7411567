package history

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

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

// The parts that lie in a tree.
const (
	PartFile      = "file"
	PartDirectory = "directory"
)

func (p Place) String() string {
	text := fmt.Sprintf("event %d", p.Seq)
	if p.Dispatch != "" {
		text += " (" + string(p.Dispatch) + ")"
	}
	if p.Part == PartFile {
		return text + " " + p.Path
	}
	return strings.TrimRight(text+" "+p.Part+" "+p.Path, " ")
}

// Payload is a payload with the first place that names it.
type Payload struct {
	Place
	Ref events.Ref
}

// Rank orders the payloads in a recording's pack.
func (p Payload) Rank() int {
	switch p.Part {
	case PartDirectory, "summary", "steps", "receipts":
		return 0
	case PartFile:
		return 1
	}
	return 2
}

// Listing lists the payloads that events name, each once, in the order in which they are first named.
type Listing struct {
	store source.Payloads
	trees *source.Inventory
	seen  map[events.Ref]bool
	// read holds the payloads whose own names have been listed, which a recording may name again and again.
	read     map[reading]bool
	last     events.Digest
	place    Place
	previous events.Data

	// Payloads is the list so far.
	Payloads []Payload
}

type reading struct {
	part string
	ref  events.Ref
}

// unread reports whether a payload is there and has yet to be read as that part, and counts it as read.
func (l *Listing) unread(part string, ref events.Ref) bool {
	known := ref.IsZero() || l.read[reading{part, ref}]
	l.read[reading{part, ref}] = true
	return !known
}

// NewListing returns a listing that has seen nothing.
func NewListing(store source.Payloads) *Listing {
	return &Listing{store: store, trees: source.NewInventory(store), seen: map[events.Ref]bool{{}: true}, read: map[reading]bool{}}
}

// Payloads lists all that the history names, reading from store, and so validates every tree.
func (h *History) Payloads(ctx context.Context, store source.Payloads) ([]Payload, error) {
	l := NewListing(store)
	for _, event := range h.events {
		if err := errors.Join(l.next(event), ctx.Err()); err != nil {
			return nil, err
		}
	}
	err := l.AddSteps(h.pending)
	return l.Payloads, err
}

// AddEvents lists what a run's events name. One listing can take those of many runs that share a store.
func (l *Listing) AddEvents(history []events.Event) error {
	for _, event := range history {
		if err := l.event(event); err != nil {
			return err
		}
	}
	return nil
}

// AddTree lists a tree that no event names.
func (l *Listing) AddTree(root events.Digest) error { return l.tree(root) }

// next lists what the history's next event names, and says where.
func (l *Listing) next(event events.Event) error {
	l.place, l.previous = Place{Seq: event.Seq, Dispatch: dispatchOf(event, l.previous)}, event.Data
	err := l.event(event)
	if refused := refusal.As(err); refused != nil {
		refused.Seq, refused.Dispatch = event.Seq, string(l.place.Dispatch)
	}
	return err
}

// dispatchAt returns the dispatch that event seq starts or ends, if any.
func (h *History) dispatchAt(seq int) events.DispatchID {
	return dispatchOf(h.events[seq-1], h.events[max(0, seq-2)].Data)
}

func dispatchOf(event events.Event, previous events.Data) events.DispatchID {
	if _, ends := event.Activity(); !ends {
		previous = event.Data
	}
	if started, ok := previous.(*events.DispatchStarted); ok {
		return started.ID()
	}
	return ""
}

func (l *Listing) event(event events.Event) error {
	switch data := event.Data.(type) {
	case *events.RunCreated:
		if data.Git != nil {
			return errors.Join(l.tree(data.Source), l.add("commit", "", data.Git.Commit))
		}
	case *events.DispatchStarted:
		return errors.Join(l.tree(data.Source), l.add("prompt", "", data.Prompt))
	case *events.ChecksFinished:
		return l.round(data)
	case *events.ReplayRefused:
		return l.summary(data.Summary)
	case *events.DecisionMade, *events.RouteChanged:
		return nil
	}
	// The end's own tree comes first, so that a file is placed at the event that kept it.
	if err := l.tree(event.SourceAfter(events.Digest{})); err != nil {
		return err
	}
	activity, _ := event.Activity()
	if l.unread("steps", activity.Steps) {
		steps, err := evidence.Steps(l.store, activity.Steps)
		if err == nil {
			err = l.AddSteps(steps)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(l.add("transcript", "", activity.Transcript), l.add("receipts", "", activity.Receipts), l.add("steps", "", activity.Steps))
}

// AddSteps lists the trees of tool steps.
func (l *Listing) AddSteps(steps []events.Step) error {
	for _, step := range steps {
		if err := l.tree(step.Trees()...); err != nil {
			return err
		}
	}
	return nil
}

func (l *Listing) round(round *events.ChecksFinished) error {
	if err := l.tree(round.Source, round.SourceAfter); err != nil {
		return err
	}
	return l.summary(round.Summary)
}

func (l *Listing) summary(ref events.Ref) error {
	if !l.unread("summary", ref) {
		return nil
	}
	summary, err := evidence.Summary(l.store, ref)
	if err != nil {
		return err
	}
	err = errors.Join(l.add("summary", "", ref), l.tree(summary.Source, summary.SourceAfter), l.tree(summary.Conditions.Git.Trees()...))
	for _, receipt := range summary.Receipts {
		if err != nil {
			break
		}
		err = errors.Join(l.tree(receipt.Source), l.add("output", "", receipt.Output))
	}
	return err
}

func (l *Listing) tree(roots ...events.Digest) error {
	for _, root := range roots {
		if err := l.oneTree(root); err != nil {
			return err
		}
	}
	return nil
}

func (l *Listing) oneTree(root events.Digest) error {
	if root.IsZero() { // To package source, that is the empty tree.
		return refusal.New(refusal.Payload, "No payload has the digest %s.", root)
	}
	if root == l.last { // Most events name the tree that the one before them did.
		return nil
	}
	l.last = root
	return l.trees.Add(root, func(path string, entry events.TreeEntry) error {
		if entry.Kind == events.Directory {
			return l.add(PartDirectory, path, entry.Ref)
		}
		return l.add(PartFile, path, entry.Ref)
	})
}

func (l *Listing) add(part, path string, ref events.Ref) error {
	if ref.Size > events.MaxFileSize {
		return refusal.New(refusal.Limit, "The %s is larger than the limit of 2 GiB.", part)
	}
	if !l.seen[ref] {
		l.seen[ref] = true
		place := l.place
		place.Part, place.Path = part, path
		l.Payloads = append(l.Payloads, Payload{place, ref})
	}
	return nil
}

// RefsOf returns the names of payloads.
func RefsOf(payloads []Payload) []events.Ref {
	refs := make([]events.Ref, len(payloads))
	for n, payload := range payloads {
		refs[n] = payload.Ref
	}
	return refs
}

// Only returns those of the payloads that refs names.
func Only(payloads []Payload, refs []events.Ref) (kept []Payload) {
	named := map[events.Ref]bool{}
	for _, ref := range refs {
		named[ref] = true
	}
	for _, payload := range payloads {
		if named[payload.Ref] {
			kept = append(kept, payload)
		}
	}
	return kept
}

// RefuseLost is the refusal for payloads that are missing or damaged, of which there is at least one.
func RefuseLost(lost []Payload) *refusal.Refusal {
	first := lost[0]
	refused := refusal.New(refusal.Payload, "The bytes of %s are missing or damaged.", first.Place).At(first.Seq)
	if len(lost) > 1 {
		refused.Message += fmt.Sprintf(" So are those of %d more payloads.", len(lost)-1)
	}
	refused.Dispatch = string(first.Dispatch)
	for _, payload := range lost[:min(len(lost), MaxPaths)] {
		if payload.Part == PartFile {
			refused.Paths = append(refused.Paths, payload.Path)
		}
	}
	return refused
}
