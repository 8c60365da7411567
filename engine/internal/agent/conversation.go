package agent

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

// Conversations is how a person goes on with one of an agent's sessions, and how a session is shortened.
type Conversations struct {
	// resume is the command that takes a session's id, and start the one that takes a first prompt.
	resume, start []string
	// tiedToFolder is true if the agent finds a session only from the folder in which it began.
	tiedToFolder bool
	// shorten is nil if there is no way.
	shorten func(context.Context, Bookmark, Program) (id string, err error)
}

// Bookmark is the place of a prompt in an agent's own conversation. It is a local fact, never journalled.
type Bookmark struct {
	// Session and Turn are the agent's own ids.
	Session string `json:"session"`
	Turn    string `json:"turn,omitzero"`
	// Queued says that the prompt was typed while the agent worked, so Turn began before it.
	Queued bool `json:"queued,omitzero"`
	// Dir is where the session began.
	Dir fsutil.Path `json:"dir"`
	// Log is the agent's transcript file, and Offset its size at the prompt's hook.
	Log    fsutil.Path `json:"log,omitzero"`
	Offset int64       `json:"offset,omitzero"`
	// At is when that hook was called.
	At time.Time `json:"at"`
}

// Bookmark returns the place of the prompt that a hook reports, and is zero for any other hook. Call it while the agent waits.
func (h *Hook) Bookmark() Bookmark {
	if h.Kind != HookPrompt {
		return Bookmark{}
	}
	return Bookmark{Session: h.Session, Turn: h.Turn, Dir: fsutil.Path(h.Dir), Log: fsutil.Path(h.TranscriptPath), Offset: h.TranscriptSize(), At: h.At}
}

// TranscriptSize is how much of its transcript file the agent has written by now.
func (h *Hook) TranscriptSize() int64 {
	if info, err := os.Stat(h.TranscriptPath); err == nil {
		return info.Size()
	}
	return 0
}

// errNoPrompt says that a bookmark does not fit the conversation as it is now.
var errNoPrompt = errors.New("the prompt is not in the agent's own log")

// Resume returns the command that goes on with a session.
func (c Conversations) Resume(id string) []string { return append(slices.Clip(c.resume), id) }

// Start returns the command that begins a new session with a prompt, which is to follow it. Its first word alone begins one with none.
func (c Conversations) Start() []string { return c.start }

// TiedToFolder reports whether the agent finds a session only from the folder in which it began.
func (c Conversations) TiedToFolder() bool { return c.tiedToFolder }

// CanShorten reports whether [Conversations.Shorten] can work for this agent at all.
func (c Conversations) CanShorten() bool { return c.shorten != nil }

// Shorten gives the agent a new session that holds all that came before a prompt, and returns its id.
// That is empty if no reply was found before it. The original stays as it is, and no model is called.
// The program must start in the folder in which the new session will be resumed.
func (c Conversations) Shorten(ctx context.Context, before Bookmark, program Program) (id string, err error) {
	if before.Session == "" || before.At.IsZero() {
		return "", errors.New("the place of that prompt in the agent's own log was not recorded")
	}
	return c.shorten(ctx, before, program)
}
