package live

import (
	"cmp"
	"os"
	"sync"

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

	// mutex guards offsets, which holds the size of each session's transcript file at its latest prompt.
	mutex   sync.Mutex
	offsets map[string]int64
}

func (h *hookReports) receive(name string, input []byte) error {
	hook, err := agent.ReadHook(name, input)
	if err != nil {
		return err
	}
	if h.transcriptFromHooks {
		h.complete(name, &hook)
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
