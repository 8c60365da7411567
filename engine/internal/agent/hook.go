package agent

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/events"
)

// HookKind says what a hook reports.
type HookKind int

// The kinds of hook. A subagent's prompt and stop are HookOther, because they are no turn.
const (
	// HookOther is to be ignored.
	HookOther HookKind = iota
	HookPrompt
	HookCallBegan
	HookCallEnded
	HookTurnEnded
	HookInterrupted
	HookSessionEnded
	// HookNotice tells the agent that a command in the background has ended. It is no prompt.
	HookNotice
	// HookSaid brings a message, in Answer, from an agent that has no transcript file.
	HookSaid
)

func (k HookKind) String() string {
	return [...]string{"other", "prompt", "call began", "call ended", "turn ended", "interrupted", "session ended", "notice", "said"}[k]
}

// Hook is one report from a session that a person drives. Whatever the agent did not say is zero.
type Hook struct {
	Kind HookKind
	// Agent sent the hook. It differs from the name in the hook's command if one agent took over another's hooks.
	Agent string
	// Digest is that of the hook's input, so it is the same for a hook that arrives twice.
	Digest events.Digest
	// At is when the hook was called.
	At time.Time
	// Session is the agent's own id. A subagent's calls have the session of its parent.
	Session string
	// Turn is the agent's own id of the turn. A prompt that is typed while the agent works has the id of the turn under way.
	Turn string
	// Dir is where the agent works.
	Dir string
	// TranscriptPath names a file for [ReadTranscript].
	TranscriptPath string
	Model          string
	Prompt         string
	Answer         string
	Call           Call
	// Since is set by the caller of [Hook.Complete]: to the Until of the session's previous transcript, or else to
	// when the turn began. No reply up to then is counted, so none that a compaction or a fork wrote again.
	Since time.Time
	// Transcript is set when a turn ends: by [Hook.Complete], or at once by an agent that has no transcript file.
	Transcript Transcript

	// subagentTranscript is the file of the subagent that made the call, if one did and says so.
	subagentTranscript string
}

// Call is a tool call, as it begins or ends.
type Call struct {
	// ID pairs the end of a call with its beginning. Where the agent gives
	// none it is derived from the name and input, so two equal calls share it.
	ID string
	// Tool is empty for a shell command. For another tool it is that tool's name, and Command sums up its input.
	Tool, Command string
	// Input is the tool's input, as JSON.
	Input  []byte
	Output string
	// ExitCode is nil if the agent gave none.
	ExitCode *int
	Failed   bool
	// ReadOnly is true only for a tool or a command that is known not to write.
	ReadOnly bool
	// Delegates is true for a call that runs a subagent, whose own calls are reported one by one.
	Delegates bool
	// Paths are the files that the input names, as it gives them.
	Paths []string
	// Duration is how long the tool itself ran, without any wait for permission. It is nil if the agent did not say.
	Duration *time.Duration
	// Background names the task in which the command goes on after its reported end. A [HookNotice] has only this.
	Background string
	// Found is the file that the tool edits, as the tool found it. It is nil if the agent did not say.
	Found *string
}

// ReadHook reads what the named agent gave to a hook. The only error is a
// payload that is no JSON object: a key of the wrong type costs only itself.
func ReadHook(name string, payload []byte) (Hook, error) {
	now := time.Now().UTC()
	if len(payload) >= events.MaxOutputLine {
		return Hook{}, errors.New("the hook's input is past the limit of 64 MiB")
	}
	payload = bytes.TrimSpace(text.Decode(payload))
	if !bytes.HasPrefix(payload, []byte("{")) || !json.Valid(payload) {
		return Hook{}, errors.New("the hook's input is not a JSON object")
	}
	hook := hookFormat(name).read(payload)
	// Codex can import Claude Code's hooks word for word.
	if name == "claude" && strings.HasPrefix(filepath.Base(hook.TranscriptPath), "rollout-") {
		name, hook = "codex", readCodexHook(payload)
	}
	hook.Agent, hook.Digest, hook.At = name, events.Sum(payload), now
	return hook, nil
}

// Complete adds what only the agent's transcript file knows: the exit code of a
// command that Codex ran, and Transcript for a hook that ends a turn or a session.
// offset is the size that the file had at the turn's prompt. It reads files and
// may wait briefly for the agent to write them, so call it only to record the hook.
func (h *Hook) Complete(name string, offset int64) {
	format := hookFormat(name)
	switch h.Kind {
	case HookCallEnded:
		if format.completeCall != nil {
			format.completeCall(h)
		}
	case HookTurnEnded, HookInterrupted, HookSessionEnded:
		if format.readLine != nil && h.TranscriptPath != "" {
			format.completeTurn(h, offset)
		}
	}
}

// decode fills in the fields whose keys have the right type, and leaves the others zero.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// commonHook holds the keys that all agents' hooks share.
type commonHook struct {
	Event          string          `json:"hook_event_name"`
	Session        string          `json:"session_id"`
	PromptID       string          `json:"prompt_id"`
	TurnID         string          `json:"turn_id"`
	Dir            string          `json:"cwd"`
	TranscriptPath string          `json:"transcript_path"`
	Model          string          `json:"model"`
	Prompt         string          `json:"prompt"`
	Tool           string          `json:"tool_name"`
	CallID         string          `json:"tool_use_id"`
	Input          json.RawMessage `json:"tool_input"`
	Response       json.RawMessage `json:"tool_response"`
}

// hook returns what the shared keys say about an event of that kind.
func (c commonHook) hook(kind HookKind, tools toolSet) Hook {
	hook := Hook{Kind: kind, Session: c.Session, Turn: cmp.Or(c.TurnID, c.PromptID), Dir: c.Dir, TranscriptPath: c.TranscriptPath, Model: c.Model}
	switch kind {
	case HookPrompt:
		hook.Prompt = c.Prompt
	case HookCallBegan, HookCallEnded:
		hook.Call = tools.call(c.Tool, c.Input)
		if hook.Call.ID = c.CallID; c.CallID == "" {
			hook.Call.ID = deriveCallID(c.Tool, c.Input)
		}
	}
	return hook
}

// deriveCallID does not depend on the order of the input's keys, or on its spacing.
func deriveCallID(tool string, input []byte) string {
	sorted, _ := json.Marshal(decode[any](input)) // What was decoded can be encoded.
	sum := sha256.Sum256(append([]byte(tool+"\x00"), sorted...))
	return fmt.Sprintf("%x", sum[:12])
}

// milliseconds returns nil for a duration that is missing or makes no sense.
func milliseconds(count *float64) *time.Duration {
	if count == nil || *count < 0 || *count >= 1e9 {
		return nil
	}
	return new(time.Duration(*count * float64(time.Millisecond)))
}
