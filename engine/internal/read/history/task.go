package history

import (
	"slices"

	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// WorkOfTask makes the steps of a task's dispatch, which has reached a tree, from its notes.
//
// A change that no hook accounts for is the agent's, with two exceptions. A stage that only reads makes none, and
// an agent whose hooks have been heard reports all its calls. In both cases the change is an outside edit.
func WorkOfTask(store source.Payloads, dispatch events.Dispatch, reached events.Digest, notes []turnlog.Note, version events.Version) (turnlog.Work, error) {
	reads, hooked := !dispatch.Stage.Writable(), HasHooks(dispatch, notes)
	changed := reached != dispatch.Source
	var judged []turnlog.Note
	for _, note := range notes {
		changed = changed || !note.Tree.IsZero() && note.Tree != dispatch.Source
		if byTimer := note.Inexact && note.Streamed == 0; note.Kind == turnlog.Mark && (reads || hooked && byTimer) {
			judged = append(judged, note.AsSeen())
			note.Evidence = note.Plain()
		}
		judged = append(judged, note)
	}
	work, err := turnlog.Assemble(store, dispatch.Source, judged, version)
	if (hooked || reads && changed) && version.Features().Sessions {
		if work.Notes == nil {
			work.Notes = &events.Notes{}
		}
		work.Notes.Hooked = true
	}
	return work, err
}

// HasHooks reports whether an agent's hooks told of a call, or of a prompt under the user's own command.
// A provider may only ask such an agent for text, and write the files itself.
func HasHooks(dispatch events.Dispatch, notes []turnlog.Note) bool {
	return slices.ContainsFunc(notes, func(note turnlog.Note) bool {
		return note.Kind == turnlog.Began || note.Kind == turnlog.Prompt && dispatch.Route.Provider == events.ProviderTerminal
	})
}
