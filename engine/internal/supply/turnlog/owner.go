package turnlog

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
)

// Choose says which of the open calls, given in the order in which they began, changed a path: the only one,
// else the one that names the path, else the one begun last, and then not for certain. It returns -1 if there is none.
func Choose(open []Call, path string) (index int, exact bool) {
	if len(open) <= 1 {
		return len(open) - 1, true
	}
	index, naming := len(open)-1, 0
	for n, call := range open {
		if call.names(path) {
			index, naming = n, naming+1
		}
	}
	return index, naming == 1
}

// names reports whether the call's input names a path, as a file to edit or as a word of a shell command.
func (c Call) names(path string) bool {
	if len(c.Paths) > 0 || c.Entry.Tool != "" {
		return slices.Contains(c.Paths, path)
	}
	words := strings.FieldsFunc(c.Entry.Command, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;&|<>()=", r) })
	return slices.ContainsFunc(words, func(word string) bool { return word == path || strings.HasSuffix(word, "/"+path) })
}

// A call is a tool call or a mark, put together from its notes.
type call struct {
	Call
	// mark is the label of a mark, which is no call of the agent's.
	mark string
	// begins and ends are the indexes of its notes, and -1 for one that never came.
	begins, ends int
	// inexact is set once there is any doubt about what it changed.
	inexact bool
}

// pairCalls returns the calls in the order in which they began, and for each note the index of its call, or -1.
func pairCalls(notes []Note) (calls []call, callOf []int) {
	waiting := map[string][]int{} // Equal calls of some agents share an id.
	for n, note := range notes {
		index, id := len(calls), note.Call.ID
		switch {
		case note.Kind == Began:
			calls, waiting[id] = append(calls, call{Call: note.Call, begins: n, ends: -1}), append(waiting[id], index)
			calls[index].Entry.Began = note.At
		case note.Kind == Ended && len(waiting[id]) > 0:
			index, waiting[id] = waiting[id][0], waiting[id][1:]
			entry := &calls[index].Entry
			entry.Output, entry.ExitCode, entry.Failed = note.Call.Entry.Output, note.Call.Entry.ExitCode, note.Call.Entry.Failed
			entry.Ended, calls[index].ends = note.At, n
		case note.Kind == Ended:
			calls = append(calls, call{Call: note.Call, begins: -1, ends: n})
			calls[index].Entry.Ended = note.At
		case note.Kind == Mark:
			calls = append(calls, call{Call: Call{ReadOnly: true}, mark: note.Text, begins: -1, ends: n})
		default:
			index = -1
		}
		callOf = append(callOf, index)
	}
	return calls, callOf
}

// outside is the owner of a change that no call of this session made.
const outside = -1

// ownerOf returns the index of the call that made a change while these were open, or outside.
func (a *assembler) ownerOf(change source.Change) (owner int, exact bool) {
	if claim, ok := a.claims[change.Path]; ok && claim.Ref == change.New.Ref {
		if claim.Call == "" {
			return outside, true
		} else if at := slices.IndexFunc(a.open, func(index int) bool { return a.calls[index].ID == claim.Call }); at >= 0 {
			return a.open[at], claim.Exact
		}
	}
	// A call that never reported its end may have been denied, and one that runs a subagent leaves the
	// work to that. So each owns a change only if no call of a kind before it is open.
	for _, eligible := range []func(call) bool{
		func(c call) bool { return c.ends >= 0 && !c.Delegates },
		func(c call) bool { return !c.Delegates && (len(c.Paths) == 0 || c.names(change.Path)) },
		func(c call) bool { return c.Delegates },
	} {
		var indexes []int
		var open []Call
		for _, index := range a.open {
			if eligible(a.calls[index]) {
				indexes, open = append(indexes, index), append(open, a.calls[index].Call)
			}
		}
		if chosen, exact := Choose(open, change.Path); chosen >= 0 {
			return indexes[chosen], exact && !open[chosen].Delegates
		}
	}
	return outside, true
}
