package turnlog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/events"
)

// Kind says what a note reports.
type Kind string

// The kinds of note.
const (
	Prompt Kind = "prompt"
	Began  Kind = "began"
	Ended  Kind = "ended"
	// Mark is an `autocode mark`, whose label is the note's Text.
	Mark Kind = "mark"
	// Claim says who changed some paths while the calls of several sessions were open in one worktree.
	Claim Kind = "claim"
	// Takeover says that AutoCode is about to change the files itself. A call that never reports its end is over by then.
	Takeover Kind = "takeover"
	// Stopped ends a turn that the agent finished, and Interrupted one that it did not.
	Stopped     Kind = "stopped"
	Interrupted Kind = "interrupted"
)

// Note is what one hook reported.
type Note struct {
	Kind Kind      `json:"kind"`
	At   time.Time `json:"at"`
	// Tree is the source at that moment. It is zero if the hook did not capture, or could not.
	Tree        events.Digest        `json:"tree,omitzero"`
	NotCaptured []events.NotCaptured `json:"not_captured,omitempty"`
	// Text is the prompt, the answer or the mark's label.
	Text   string  `json:"text,omitzero"`
	Call   Call    `json:"call,omitzero"`
	Owners []Owner `json:"owners,omitempty"`
	// Operation is on the first note of a turn of AutoCode's own.
	Operation events.Operation `json:"operation,omitzero"`

	// TranscriptPath is the agent's own file, Offset its size, and Head the commit, all as the turn began.
	TranscriptPath string          `json:"transcript_path,omitzero"`
	Offset         int64           `json:"offset,omitzero"`
	Head           events.CommitID `json:"head,omitzero"`
	// TurnID is the agent's own id of the turn that a prompt begins.
	TurnID string `json:"turn_id,omitzero"`
	// Transcript and Commits belong to the end of a turn. A prompt may name the model too.
	Transcript agent.Transcript `json:"transcript,omitzero"`
	Commits    []events.Commit  `json:"commits,omitempty"`
}

// Call is a tool call, as it begins or ends.
type Call struct {
	ID    string       `json:"id"`
	Entry events.Entry `json:"entry"`
	// Paths are the files that the input names, relative to the workspace.
	Paths []string `json:"paths,omitempty"`
	// ReadOnly and Delegates are as in [agent.Call].
	ReadOnly  bool `json:"read_only,omitzero"`
	Delegates bool `json:"delegates,omitzero"`
}

// Owner says which call gave a path its content.
type Owner struct {
	Path []byte     `json:"path"`
	Ref  events.Ref `json:"ref"`
	// Call is the id of one of this session's calls, or empty for another session's.
	Call  string `json:"call,omitzero"`
	Exact bool   `json:"exact,omitzero"`
}

// maxText leaves room for JSON's escapes within the limit of a report.
const maxText = events.MaxText / 8

// NoteOf returns the note for a hook in a workspace, with its secrets masked. Its kind is empty if there is nothing to note.
func NoteOf(hook agent.Hook, workspace string, known *secret.Set) Note {
	note := Note{At: time.Now().UTC()}
	switch hook.Kind {
	case agent.HookPrompt:
		note.Kind, note.Text = Prompt, shorten(known.Mask(hook.Prompt), events.MaxText)
		note.TurnID, note.Transcript.Model = hook.Turn, hook.Model
	case agent.HookCallBegan:
		note.Kind, note.Call = Began, callOf(hook, workspace, known)
	case agent.HookCallEnded:
		note.Kind, note.Call = Ended, callOf(hook, workspace, known)
	case agent.HookTurnEnded, agent.HookInterrupted, agent.HookSessionEnded:
		if note.Kind = Interrupted; hook.Kind == agent.HookTurnEnded {
			note.Kind = Stopped
		}
		note.Text = shorten(known.Mask(hook.Answer), maxText)
		note.Transcript = agent.Transcript{Model: cmp.Or(hook.Transcript.Model, hook.Model), Usage: hook.Transcript.Usage, InterruptedAt: hook.Transcript.InterruptedAt}
		for _, message := range hook.Transcript.Messages {
			message.Text = shorten(known.Mask(message.Text), events.MaxText)
			note.Transcript.Messages = append(note.Transcript.Messages, message)
		}
	}
	return note
}

func callOf(hook agent.Hook, workspace string, known *secret.Set) Call {
	reported := hook.Call
	entry := masking.Entry(events.Entry{
		Kind: events.EntryTool, Tool: reported.Tool, Command: reported.Command, Input: string(reported.Input),
		Output: reported.Output, ExitCode: reported.ExitCode, Failed: reported.Failed,
	}, known)
	for _, text := range []*string{&entry.Tool, &entry.Command, &entry.Input, &entry.Output} {
		*text = shorten(*text, events.MaxText)
	}
	if entry.Tool != "" { // It only sums up the input, and reads better without the workspace's place.
		entry.Command = strings.ReplaceAll(entry.Command, workspace+"/", "")
	}
	call := Call{ID: reported.ID, Entry: entry, ReadOnly: reported.ReadOnly, Delegates: reported.Delegates}
	for _, path := range reported.Paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(hook.Dir, path)
		}
		if resolved, err := fsutil.Resolve(path); err == nil {
			path = resolved
		}
		if relative, err := filepath.Rel(workspace, path); err == nil {
			call.Paths = append(call.Paths, filepath.ToSlash(relative))
		}
	}
	return call
}

// JoinPrompts makes one prompt of two that the agent is given together.
func JoinPrompts(first, second string) string { return shorten(first+"\n\n"+second, events.MaxText) }

// shorten keeps both ends of a text, in at most limit bytes. Mask it first, since half a secret is no longer recognized.
func shorten(text string, limit int) string {
	const gap = "\n[cut]\n"
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}

// maxNotCaptured keeps the list far below the limit of an event's line.
const maxNotCaptured = 100

// AddNotCaptured names a path once, while the list has room.
func AddNotCaptured(list []events.NotCaptured, path events.NotCaptured) []events.NotCaptured {
	if len(list) == maxNotCaptured || slices.ContainsFunc(list, func(listed events.NotCaptured) bool { return listed.Path == path.Path }) {
		return list
	}
	return append(list, path)
}
