package turnlog

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Work is what the notes of a turn or a dispatch come to.
type Work struct {
	// Steps has one step for each call or mark, in the order in which they began.
	Steps []events.Step
	// Entries are the calls, and the agent's messages among them. A step's Call counts these calls.
	Entries []events.Entry
	// Source is the last tree that was captured.
	Source events.Digest
	// Local is what the steps did beside the trees. It stays on this machine.
	Local []Local
	Usage events.Usage
	Model string
	// Notes is nil if there is nothing to note, or the format has no room for it.
	Notes *events.Notes
}

// Assemble gives each change between the notes' trees to whoever made it, starting from a tree. The steps have
// only the keys of a version's format. What no call made lies between one step's Source and the next one's Before.
func Assemble(store source.Payloads, from events.Digest, notes []Note, version events.Version) (Work, error) {
	notes = withStoredTrees(store, notes)
	calls, callOf := pairCalls(notes)
	a := &assembler{store: store, calls: calls, seen: from, claims: map[string]events.Ref{}, layout: newLayout(len(calls))}
	for n, note := range notes {
		if err := a.add(n, note, callOf[n]); err != nil {
			return Work{}, err
		}
	}
	task := len(notes) > 0 && notes[0].Kind == Dispatch
	work := Work{Entries: entriesOf(calls, notes, task), Source: a.seen, Local: a.local}
	work.sumUp(notes, a.gap(notes), version.Features())
	var err error
	work.Steps, err = a.steps(from, cmp.Or(work.Notes, &events.Notes{}).Checkout, version.Features())
	return work, err
}

// withStoredTrees forgets each tree that the store lacks, as after a power loss. That costs its step's exactness, and not the turn.
func withStoredTrees(store source.Payloads, notes []Note) []Note {
	notes = slices.Clone(notes)
	for n, note := range notes {
		for _, tree := range note.Trees() {
			if _, stored := store.Size(tree); !stored {
				notes[n].Evidence = Evidence{Gap: "the captured files were lost", Checkout: note.Checkout, Ignored: note.Ignored}
			}
		}
	}
	return notes
}

// sumUp gathers what the notes say of the whole turn.
func (w *Work) sumUp(notes []Note, gap string, features events.Features) {
	all := events.Notes{Hooked: len(notes) == 0 || notes[0].Kind != Dispatch}
	if gap != "" {
		all.NotCaptured = []events.NotCaptured{{Path: events.WholeTree, Why: gap}}
	}
	for _, note := range notes {
		w.Usage, w.Model = w.Usage.Add(note.Transcript.Usage), cmp.Or(note.Transcript.Model, w.Model)
		all.Hooked, all.Commits = all.Hooked || note.Kind == Began, append(all.Commits, note.Commits...)
		all.Operation = cmp.Or(all.Operation, note.Operation)
		for _, path := range note.NotCaptured {
			all.NotCaptured = AddNotCaptured(all.NotCaptured, path)
		}
		if features.Authors {
			all.Checkout, all.Order, all.Continues = cmp.Or(all.Checkout, note.Checkout), cmp.Or(all.Order, note.Order), all.Continues || note.Continues
		}
	}
	if len(notes) > 0 && notes[0].Joined {
		w.Usage, all.Joined = events.Usage{}, features.Authors
	}
	if features.Sessions && !reflect.ValueOf(all).IsZero() {
		w.Notes = &all
	}
}

// An assembler works through the notes.
type assembler struct {
	store source.Payloads
	calls []call
	// begun counts the calls so far. Active holds those that may have changed something since seen, the latest tree.
	begun    int
	active   []int
	others   []OtherCall
	seen     events.Digest
	checkout events.Checkout
	claims   map[string]events.Ref
	layout   *layout
	local    []Local
	removed  bool
}

func (a *assembler) add(n int, note Note, index int) error {
	for _, claim := range note.Owners {
		if claim.Call == "" {
			a.claims[string(claim.Path)] = claim.Ref
		}
	}
	for _, other := range note.Others {
		a.others = append(slices.DeleteFunc(a.others, func(o OtherCall) bool { return o.ID == other.ID && o.Session == other.Session }), other)
	}
	// A call whose first hook never came is known only now, and any change since the last capture may be its own.
	if index >= 0 && a.calls[index].begins < 0 {
		a.begin(index)
	}
	for _, open := range a.active {
		if c := &a.calls[open]; c.ends < 0 {
			c.facts.Interrupted = cmp.Or(c.facts.Interrupted, note.Transcript.InterruptedAt)
		}
	}
	if !note.Tree.IsZero() {
		if err := a.see(note, index); err != nil {
			return err
		}
	}
	a.seeIgnored(note, index)
	a.seeRemoval(note, index)
	a.active = slices.DeleteFunc(a.active, func(open int) bool { return a.isOver(open, n, note, index) })
	if note.Kind == Began && index >= 0 {
		a.begin(index)
	}
	if index >= 0 && note.Gap != "" {
		a.calls[index].inexact = true
	}
	return nil
}

func (a *assembler) begin(index int) {
	a.begun++
	if c := &a.calls[index]; c.mark == nil && c.facts.Kind != owner.Reads {
		a.active, c.inexact = append(a.active, index), !c.Delegates && (c.Entry.Began.IsZero() || c.ends < 0)
	}
}

// isOver brings an active call up to date with note n, and reports whether it can change nothing from here on.
func (a *assembler) isOver(open, n int, note Note, index int) bool {
	c, captured := &a.calls[open], !note.Tree.IsZero()
	ended := c.ends >= 0 && c.ends <= n
	switch {
	case note.Kind == Takeover:
		return c.ends < 0
	case captured && (note.Kind == Prompt || note.Kind == Stopped || note.Kind == Interrupted):
		return true
	case c.ends < 0:
		c.facts.Passed = c.facts.Passed || note.Kind == Ended && open < index
		return false
	case !ended || !captured:
		return false
	case c.Background != "":
		return note.Kind == Notice && note.Call.Background == c.Background
	}
	// A file tool stays until a capture has seen what a formatter made of its file.
	c.facts.Captured = true
	return c.facts.Kind != owner.Edits || note.At.Sub(c.Entry.Ended) > owner.FormatterTime
}

// see takes in a capture, which note made for the call with this index, or for none.
func (a *assembler) see(note Note, index int) (err error) {
	tree := a.seen
	for _, part := range []struct {
		from, to events.Digest
		at       slot
	}{{note.Since, note.ByGit, a.gitSlot(index)}, {cmp.Or(note.ByGit, note.Since), note.Found, a.outsideSlot()}} {
		if part.to.IsZero() {
			continue
		}
		changes, err := source.Diff(a.store, part.from, part.to)
		if err == nil {
			tree, err = apply(a.store, tree, changes)
		}
		if err != nil {
			return err
		}
		for _, change := range changes {
			a.layout.add(change, part.at)
		}
	}
	if moved := a.gitSlot(index); a.checkout != (events.Checkout{}) && note.Checkout != a.checkout && note.Checkout != (events.Checkout{}) {
		// A move that no call made is noted on the next step, so that each step's branch is known.
		if moved.step < len(a.calls) {
			a.calls[moved.step].checkout = &note.Checkout
		}
	}
	a.checkout = cmp.Or(note.Checkout, a.checkout)
	changes, err := source.Diff(a.store, tree, note.Tree)
	if len(changes) > 0 {
		a.divide(note, index, changes)
	}
	a.seen, a.others = note.Tree, nil
	clear(a.claims)
	return err
}

// divide gives each of a capture's changes to its owner.
func (a *assembler) divide(note Note, index int, changes []source.Change) {
	writes := map[string]Write{}
	for _, write := range note.Writes {
		writes[string(write.Path)] = write
	}
	decide, slots, renamed := a.judge(note, index), map[string]slot{}, map[events.Ref]bool{}
	for _, change := range changes {
		renamed[change.Old.Ref] = true
	}
	// A folder that is made or emptied goes with what is in it.
	for _, change := range slices.Backward(changes) {
		at, below := slots[change.Path]
		if ref, claimed := a.claims[change.Path]; claimed && ref == change.New.Ref {
			at = a.outsideSlot()
		} else if !below || source.OfFile(change) {
			at = decide(owner.Change{Path: change.Path, Deleted: change.New.Kind == 0, Written: writes[change.Path].At}, source.OfFile(change))
		}
		for dir, _ := source.Split(change.Path); dir != ""; dir, _ = source.Split(dir) {
			slots[dir] = at
		}
		if a.layout.add(change, at); writes[change.Path].Older && !renamed[change.New.Ref] && at.part >= surePart {
			a.local = append(a.local, Local{Step: at.step + 1, Moved: fsutil.Path(change.Path)})
		}
	}
}

func (a *assembler) seeIgnored(note Note, index int) {
	if len(note.Ignored) == 0 {
		return
	}
	decide := a.judge(note, index)
	for _, change := range note.Ignored {
		if at := decide(owner.Change{Path: strings.TrimSuffix(string(change.Path), "/"), Deleted: change.Deleted, Written: change.Written}, false); at.part >= surePart {
			a.local = append(a.local, Local{Step: at.step + 1, Ignored: change, Doubtful: at.part == doubtfulPart})
		}
	}
}

// seeRemoval looks for the call that removed the worktree, if this note is the first to find it gone.
func (a *assembler) seeRemoval(note Note, index int) {
	if !note.Removed || a.removed {
		return
	}
	a.removed = true
	if at := a.judge(note, index)(owner.Change{Path: ".", Deleted: true}, false); at.part >= surePart {
		a.local = append(a.local, Local{Step: at.step + 1, RemovedWorktree: true})
	}
}

// judge returns the function that says where a change belongs which a note has found. Doubt about it
// makes its call inexact, if it counts.
func (a *assembler) judge(note Note, index int) func(change owner.Change, counts bool) slot {
	type candidate struct {
		OtherCall
		index int
	}
	var candidates []candidate
	for _, open := range a.active {
		candidates = append(candidates, candidate{OtherCall{Order: a.calls[open].order, Call: a.calls[open].facts}, open})
	}
	for _, other := range a.others {
		candidates = append(candidates, candidate{other, owner.Outside})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.Order, b.Order) })
	calls := make([]owner.Call, len(candidates))
	for n, each := range candidates {
		calls[n] = each.Call
	}
	return func(change owner.Change, counts bool) slot {
		if change.Written.IsZero() {
			change.Written = note.At
		}
		verdict := owner.Decide(change, calls)
		switch {
		case verdict.Call == owner.Outside && note.Kind == Mark:
			return slot{index, surePart}
		case verdict.Call == owner.Outside || candidates[verdict.Call].index == owner.Outside:
			return a.outsideSlot()
		}
		at := slot{candidates[verdict.Call].index, surePart}
		if a.calls[at.step].inexact = a.calls[at.step].inexact || verdict.Inexact && counts; verdict.Doubtful {
			at.part = doubtfulPart
		}
		return at
	}
}

// outsideSlot is before the first call that is still running, or else before the next.
func (a *assembler) outsideSlot() slot {
	for _, open := range a.active {
		if facts := a.calls[open].facts; !facts.Captured && !facts.Passed && !facts.Background {
			return slot{open, outsidePart}
		}
	}
	return slot{a.begun, outsidePart}
}

// gitSlot is with the call that may have run Git: one that says so, else the last that can run anything, else a mark.
func (a *assembler) gitSlot(index int) slot {
	at := a.outsideSlot()
	if index >= 0 && a.calls[index].mark != nil {
		at = slot{index, gitPart}
	}
	says := false
	for _, open := range a.active {
		c := a.calls[open]
		if names := strings.Contains(c.Entry.Command, "git"); c.facts.Kind == owner.Runs && !c.facts.Unlikely && !c.facts.Passed && (names || !says && !c.facts.Background) {
			at, says = slot{open, gitPart}, names
		}
	}
	return at
}

// gap says why a call's changes may be missing: no capture came before it, or none after it.
func (a *assembler) gap(notes []Note) string {
	first, last, why := -1, -1, ""
	for n, note := range notes {
		if why = cmp.Or(why, note.Gap); !note.Tree.IsZero() {
			if last = n; first < 0 {
				first = n
			}
		}
	}
	for _, c := range a.calls {
		if c.mark == nil && c.facts.Kind != owner.Reads && (first < 0 || c.begins >= 0 && c.begins < first || max(c.begins+1, c.ends) > last) {
			return why
		}
	}
	return ""
}
