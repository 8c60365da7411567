package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// judgeAgain applies the rules of package owner to a turn of an earlier format, which gave each change to whichever call
// was open. The evidence is only each call's input and times, so more is doubtful than in a later format.
func (h *History) judgeAgain(turn *Turn, steps []events.Step, transcript events.Ref) error {
	if !turn.Dispatch.Stage().Writable() {
		for n := range turn.Calls {
			turn.Calls[n].Paths = nil
		}
		turn.Rest = Call{}
	}
	if !turn.Notes.Hooked || !slices.ContainsFunc(turn.Calls, func(call Call) bool { return len(call.Paths) > 0 }) {
		return nil
	}
	var entries []events.Entry
	err := h.Transcript(transcript, func(entry events.Entry) error {
		if entry.Output = ""; entry.Kind == events.EntryTool {
			entries = append(entries, entry)
		}
		return nil
	})
	for n, step := range steps {
		if call := &turn.Calls[n]; err == nil && len(call.Paths) > 0 && step.Call > 0 && step.Call <= len(entries) {
			err = h.judgeCall(call, turn.Agent, entries[step.Call-1])
		}
	}
	return err
}

func (h *History) judgeCall(call *Call, agentName string, entry events.Entry) error {
	reported := agent.RecordedCall(agentName, entry)
	names, movesGit := reported.Paths, false
	if entry.Tool == "" {
		names = append(names, shell.Names(entry.Command)...)
		movesGit = slices.ContainsFunc(shell.Commands(entry.Command), func(command shell.Command) bool { return command.BringsFiles() })
	}
	facts := turnlog.Call{Entry: entry, Paths: names, ReadOnly: reported.ReadOnly, Delegates: reported.Delegates}.Facts()
	// A call that never ended may have written at any time.
	written, paths := cmp.Or(entry.Ended, entry.Began.Add(time.Hour)), call.Paths
	call.Paths = nil
	for _, path := range paths {
		after, err := source.Lookup(h.store, call.To, path)
		if err != nil {
			return err
		}
		// The workspace's own path was not recorded, nor the folder in which the call ran.
		if facts.Names = nil; slices.ContainsFunc(names, func(name string) bool {
			return strings.HasSuffix("/"+name, "/"+path) || strings.HasSuffix(path, "/"+name)
		}) {
			facts.Names = []string{path}
		}
		verdict := owner.Decide(owner.Change{Path: path, Deleted: !after.IsFile(), Written: written}, []owner.Call{facts})
		if verdict.Call == owner.Outside {
			continue
		}
		if call.Paths = append(call.Paths, path); verdict.Doubtful || movesGit && facts.Names == nil {
			call.Doubtful, call.Exact = append(call.Doubtful, path), false
		}
	}
	return nil
}
