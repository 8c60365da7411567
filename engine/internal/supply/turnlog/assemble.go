package turnlog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/read/transcript"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Work is what a stretch of notes comes to.
type Work struct {
	// Steps has one step for each call or mark, in the order in which they began.
	Steps []events.Step
	// Entries are the calls, and the agent's messages among them. A step's Call counts these calls.
	Entries []events.Entry
	// Source is the last tree that was captured.
	Source events.Digest
}

// Assemble gives each change between the notes' trees to the call that made it, starting from a tree.
// What changed while no call was open is an outside edit, which lies between one step's Source and the next one's Before.
func Assemble(store source.Payloads, from events.Digest, notes []Note) (Work, error) {
	a := &assembler{store: store, seen: from, base: from, last: from, claims: map[string]Owner{}}
	calls, callOf := pairCalls(notes)
	a.calls = calls
	for n, note := range notes {
		if err := a.add(n, note, callOf[n]); err != nil {
			return Work{}, err
		}
	}
	if err := a.endGroup(); err != nil {
		return Work{}, err
	}
	return Work{Steps: a.steps, Entries: entriesOf(a.calls, notes), Source: a.seen}, nil
}

// An assembler works through the notes. Calls that overlap form a group, whose steps are made once the last has ended.
type assembler struct {
	store source.Payloads
	calls []call
	// open holds the calls that may have changed something since seen, the latest tree.
	open   []int
	seen   events.Digest
	claims map[string]Owner

	// group holds the calls that have no step yet. They began on the tree base, and changes is all that has happened since.
	group   []int
	base    events.Digest
	changes []ownedChange

	steps []events.Step
	// last is the tree of the latest step, and told counts the agent's calls among the steps.
	last events.Digest
	told int
}

type ownedChange struct {
	source.Change
	owner int
}

func (a *assembler) add(n int, note Note, index int) error {
	for _, owner := range note.Owners {
		a.claims[string(owner.Path)] = owner
	}
	// A call whose first hook never came is known only now, and any change since the last capture may be its own.
	if index >= 0 && a.calls[index].begins < 0 {
		a.begin(index)
	}
	if !note.Tree.IsZero() {
		if err := a.see(note.Tree); err != nil {
			return err
		}
		// A call that never reports its end is taken to be over once a later one is.
		a.open = slices.DeleteFunc(a.open, func(open int) bool {
			ends := a.calls[open].ends
			return ends >= 0 && ends <= n || ends < 0 && note.Kind == Ended && open < index && !a.calls[open].Delegates
		})
	}
	if note.Kind == Takeover {
		a.open = slices.DeleteFunc(a.open, func(open int) bool { return a.calls[open].ends < 0 })
	}
	if len(a.open) == 0 {
		if err := a.endGroup(); err != nil {
			return err
		}
	}
	if note.Kind == Began {
		a.begin(index)
	}
	if index >= 0 && !a.calls[index].ReadOnly && note.Tree.IsZero() {
		a.calls[index].inexact = true
	}
	return nil
}

func (a *assembler) begin(index int) {
	c := &a.calls[index]
	if a.group = append(a.group, index); !c.ReadOnly {
		a.open, c.inexact = append(a.open, index), c.begins < 0 || c.ends < 0
	}
}

// see takes in a capture.
func (a *assembler) see(tree events.Digest) error {
	defer clear(a.claims)
	if len(a.open) == 0 {
		err := a.endGroup()
		a.seen, a.base = tree, tree
		return err
	}
	changes, err := source.Diff(a.store, a.seen, tree)
	for _, change := range changes {
		owner, exact := a.ownerOf(change)
		if !exact && (change.Old.IsFile() || change.New.IsFile()) {
			a.calls[owner].inexact = true
		}
		a.changes = append(a.changes, ownedChange{change, owner})
	}
	a.seen = tree
	return err
}

// endGroup lays the group's changes out one call after another, with the outside edits first.
func (a *assembler) endGroup() error {
	byOwner := a.sortChanges()
	remaining := len(byOwner)
	// The last owner's tree is the one that was captured. Only those before it have to be made up.
	advance := func(tree events.Digest, owner int) (events.Digest, error) {
		if len(byOwner[owner]) == 0 {
			return tree, nil
		} else if remaining--; remaining == 0 {
			return a.seen, nil
		}
		return source.Graft(a.store, a.store.Put, tree, byOwner[owner])
	}
	tree, err := advance(a.base, outside)
	for _, index := range a.group {
		c := a.calls[index]
		step := events.Step{Label: transcript.Label(cmp.Or(c.mark, transcript.Call(c.Entry))), Exact: !c.inexact}
		if c.mark == "" {
			a.told++
			step.Call, step.At = a.told, cmp.Or(c.Entry.Ended, c.Entry.Began)
		}
		if tree != a.last {
			step.Before = tree
		}
		if err == nil {
			tree, err = advance(tree, index)
		}
		step.Source, a.last = tree, tree
		a.steps = append(a.steps, step)
	}
	a.group, a.changes, a.base = nil, nil, a.seen
	return err
}

// sortChanges gives each owner its changes. Where a call changed a path before an owner that is laid out
// earlier did, only the later content can stand, and neither call is exact.
func (a *assembler) sortChanges() map[int][]source.Change {
	byOwner, nextOwner := map[int][]source.Change{}, map[string]int{}
	for _, change := range slices.Backward(a.changes) {
		switch next, changedAgain := nextOwner[change.Path]; {
		case !changedAgain || change.owner < next:
			byOwner[change.owner], nextOwner[change.Path] = append(byOwner[change.owner], change.Change), change.owner
		case change.owner > next:
			if a.calls[change.owner].inexact = true; next != outside {
				a.calls[next].inexact = true
			}
		}
	}
	for _, changes := range byOwner {
		slices.SortFunc(changes, func(a, b source.Change) int { return strings.Compare(a.Path, b.Path) })
	}
	return byOwner
}

// entriesOf puts each message before the first call that began after it.
func entriesOf(calls []call, notes []Note) (entries []events.Entry) {
	var messages []agent.Message
	for _, note := range notes {
		messages = append(messages, note.Transcript.Messages...)
		if note.Kind == Stopped && len(note.Transcript.Messages) == 0 && note.Text != "" {
			messages = append(messages, agent.Message{Text: note.Text, At: note.At})
		}
	}
	tell := func(before time.Time) {
		for ; len(messages) > 0 && (before.IsZero() || !messages[0].At.IsZero() && !messages[0].At.After(before)); messages = messages[1:] {
			entries = append(entries, events.Entry{Kind: events.EntryMessage, Text: messages[0].Text, Began: messages[0].At})
		}
	}
	for _, c := range calls {
		if c.mark == "" {
			tell(cmp.Or(c.Entry.Began, c.Entry.Ended))
			entries = append(entries, c.Entry)
		}
	}
	tell(time.Time{})
	return entries
}
