package live

import (
	"cmp"
	"sync"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// hookReports takes what an agent's hooks report under a dispatch, so that each call is one exact step.
type hookReports struct {
	recorder  *recorder
	workspace string
	known     *secret.Set
	// transcriptFromHooks says that the hooks are all that is known of the agent, as under the user's own command. Otherwise its stream makes the transcript.
	transcriptFromHooks bool

	// mutex guards counted, which says for each session how far its transcript file has been read.
	mutex   sync.Mutex
	counted map[string]counted
}

type counted struct {
	offset int64
	until  time.Time
	inTurn bool
}

func (h *hookReports) receive(name string, input []byte) error {
	hook, err := agent.ReadHook(name, input)
	if err != nil {
		return err
	}
	if h.transcriptFromHooks {
		h.complete(&hook)
	}
	note := turnlog.NoteOf(hook, h.workspace, h.known)
	if !h.transcriptFromHooks {
		note.Transcript = agent.Transcript{}
	}
	if note.Kind == "" {
		return nil
	}
	return h.recorder.await(request{Note: note, edited: hook.Call})
}

// complete adds what the agent's transcript file has gained since it was last read.
func (h *hookReports) complete(hook *agent.Hook) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	last, known := h.counted[hook.Session]
	switch hook.Kind {
	case agent.HookPrompt:
		h.counted[hook.Session] = counted{hook.TranscriptSize(), cmp.Or(last.until, hook.At.Add(-time.Millisecond)), true}
	case agent.HookCallEnded:
		hook.Complete(hook.Agent, last.offset)
	case agent.HookTurnEnded, agent.HookInterrupted, agent.HookSessionEnded:
		// After another hook has refused a stop, the agent replies and stops again.
		if hook.Since = last.until; last.inTurn || known && hook.Kind == agent.HookTurnEnded {
			hook.Complete(hook.Agent, last.offset)
			h.counted[hook.Session] = counted{hook.TranscriptSize(), cmp.Or(hook.Transcript.Until, last.until), false}
		}
	}
}

// linkCalls gives each step that a hook reported its call in the stream's transcript, whose calls have these labels.
func linkCalls(steps []events.Step, labels []string) {
	unlinked := map[string][]int{}
	for n, label := range labels {
		unlinked[label] = append(unlinked[label], n+1)
	}
	for n, step := range steps {
		if !step.At.IsZero() {
			step.Call, steps[n].Call = 0, 0 // It counted the hooked calls.
		}
		if calls := unlinked[step.Label]; len(calls) > 0 {
			steps[n].Call, unlinked[step.Label] = cmp.Or(step.Call, calls[0]), calls[1:]
		}
	}
}
