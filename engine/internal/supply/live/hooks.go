package live

import (
	"cmp"
	"os"
	"sync"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// hookReports takes what an agent's hooks report under a dispatch, so that each call is one exact step.
type hookReports struct {
	*watch
	workspace string
	// tells says that the hooks are all that is known of the agent, as under the user's own command. Otherwise its stream makes the transcript.
	tells bool

	// mutex guards offsets, which holds the size of each session's transcript file at its latest prompt.
	mutex   sync.Mutex
	offsets map[string]int64

	// The rest belongs to the recorder's goroutine. Calls counts those in the transcript.
	calls int
	usage events.Usage
	model string
}

func (h *hookReports) receive(name string, input []byte) error {
	hook, err := agent.ReadHook(name, input)
	if err != nil {
		return err
	}
	if h.tells {
		h.complete(name, &hook)
	}
	note := turnlog.NoteOf(hook, h.workspace, h.known)
	if note.Kind == "" {
		return nil
	}
	return h.recorder.Hook(note)
}

// complete adds what the agent's transcript file has gained since it was last read.
func (h *hookReports) complete(name string, hook *agent.Hook) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	offset, inTurn := h.offsets[hook.Session]
	switch hook.Kind {
	case agent.HookPrompt:
		if h.offsets[hook.Session] = 0; hook.TranscriptPath != "" {
			if info, err := os.Stat(hook.TranscriptPath); err == nil {
				h.offsets[hook.Session] = info.Size()
			}
		}
	case agent.HookCallEnded:
		hook.Complete(name, offset)
	case agent.HookTurnEnded, agent.HookInterrupted, agent.HookSessionEnded:
		if delete(h.offsets, hook.Session); inTurn {
			hook.Complete(name, offset)
		}
	}
}

func (h *hookReports) assemble(from events.Digest, notes []turnlog.Note) ([]events.Step, error) {
	work, err := turnlog.Assemble(h.pack, from, notes)
	for n, step := range work.Steps {
		if work.Steps[n].Call = 0; h.tells && step.Call > 0 {
			h.calls++
			work.Steps[n].Call = h.calls
		}
	}
	if !h.tells {
		return work.Steps, err
	}
	for _, entry := range work.Entries {
		h.write(entry)
	}
	for _, note := range notes { // A prompt ends its group, so it comes after that group's calls.
		if h.usage, h.model = h.usage.Add(note.Transcript.Usage), cmp.Or(note.Transcript.Model, h.model); note.Kind == turnlog.Prompt {
			h.write(events.Entry{Kind: events.EntryPrompt, Text: note.Text, Began: note.At})
		}
	}
	return work.Steps, err
}

// linkCalls gives each step that a hook reported its call in the stream's transcript, whose calls have these labels.
func linkCalls(steps []events.Step, labels []string) {
	unlinked := map[string][]int{}
	for n, label := range labels {
		unlinked[label] = append(unlinked[label], n+1)
	}
	for n, step := range steps {
		if calls := unlinked[step.Label]; len(calls) > 0 {
			steps[n].Call, unlinked[step.Label] = cmp.Or(step.Call, calls[0]), calls[1:]
		}
	}
}
