package turnlog

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/events"
)

// Kind says what a note reports.
type Kind string

// The kinds of note.
const (
	// Prompt begins a session's turn, and Dispatch a dispatch of a task.
	Prompt   Kind = "prompt"
	Dispatch Kind = "dispatch"
	Began    Kind = "began"
	Ended    Kind = "ended"
	// Notice says that a command in the background has ended.
	Notice Kind = "notice"
	// Said is a message of an agent that has no transcript file.
	Said Kind = "said"
	// Mark is a step that is no hooked call: an `autocode mark`, a call that the agent's stream told of, or a look on a timer.
	Mark Kind = "mark"
	// Seen is a capture that belongs to no call, or news of another session's calls.
	Seen Kind = "seen"
	// Claim says that some paths are about to get content that no call of this session gave them.
	Claim Kind = "claim"
	// Takeover says that AutoCode is about to change the files itself. A call that never reports its end is over by then.
	Takeover Kind = "takeover"
	// Stopped ends a turn that the agent finished, and Interrupted one that it did not.
	Stopped     Kind = "stopped"
	Interrupted Kind = "interrupted"
)

// Note is what one hook reported.
type Note struct {
	Kind  Kind         `json:"kind"`
	At    time.Time    `json:"at"`
	Order events.Order `json:"order,omitzero"`
	// Hook is the digest of the hook's input.
	Hook events.Digest `json:"hook,omitzero"`
	Evidence
	// Text is the prompt, the answer or the mark's label.
	Text   string  `json:"text,omitzero"`
	Call   Call    `json:"call,omitzero"`
	Owners []Owner `json:"owners,omitempty"`
	// Inexact marks a mark whose capture raced the agent. Streamed is its call's number in the agent's stream, if it has one.
	Inexact  bool `json:"inexact,omitzero"`
	Streamed int  `json:"streamed,omitzero"`
	// Operation is on the first note of a turn of AutoCode's own.
	Operation events.Operation `json:"operation,omitzero"`
	// Continues is on the first note of a turn that goes on with the one before, and Joined on that of a turn which
	// began in another worktree, where its usage is counted.
	Continues bool `json:"continues,omitzero"`
	Joined    bool `json:"joined,omitzero"`
	// TranscriptPath is the agent's own file, Offset its size, and Head the commit, all as the turn began.
	TranscriptPath string          `json:"transcript_path,omitzero"`
	Offset         int64           `json:"offset,omitzero"`
	Head           events.CommitID `json:"head,omitzero"`
	// TurnID is the agent's own id of the turn that a prompt begins.
	TurnID string `json:"turn_id,omitzero"`
	// Bookmark is a prompt's place in the agent's own conversation.
	Bookmark agent.Bookmark `json:"bookmark,omitzero"`
	// Transcript and Commits belong to the end of a turn. A prompt may name the model too, and the time until which nothing counts.
	Transcript agent.Transcript `json:"transcript,omitzero"`
	Commits    []events.Commit  `json:"commits,omitempty"`
}

// Evidence is what a capture found, beside what the agent said.
type Evidence struct {
	// Tree is the source at that moment. It is zero if the hook did not capture, or could not.
	Tree        events.Digest        `json:"tree,omitzero"`
	NotCaptured []events.NotCaptured `json:"not_captured,omitempty"`
	// OnlyNamed says that only the paths which file tools had named were read. The rest of the tree is as in the capture before.
	OnlyNamed bool `json:"only_named,omitzero"`
	// Removed says that there was nothing to capture, since the worktree is gone.
	Removed bool `json:"removed,omitzero"`
	// Gap says why a capture failed.
	Gap      string          `json:"gap,omitzero"`
	Checkout events.Checkout `json:"checkout,omitzero"`
	// Since is the tree of the capture before. ByGit is that tree with Git's changes, and Found is that one with
	// the file that a tool edited, as the tool found it. Each is zero if it would tell nothing.
	Since events.Digest `json:"since,omitzero"`
	ByGit events.Digest `json:"by_git,omitzero"`
	Found events.Digest `json:"found,omitzero"`
	// Writes has the times of the changes since then, as far as they are known.
	Writes []Write `json:"writes,omitempty"`
	// Ignored has the changes that no tree shows.
	Ignored []safety.Change `json:"ignored,omitempty"`
	// Others are the calls of other sessions in the worktree that are under way, or have just ended.
	Others []OtherCall `json:"others,omitempty"`
}

// Trees returns the trees that the evidence names.
func (e Evidence) Trees() []events.Digest {
	return slices.DeleteFunc([]events.Digest{e.Tree, e.Since, e.ByGit, e.Found}, events.Digest.IsZero)
}

// Write is the latest time at which a path can have been changed.
type Write struct {
	Path fsutil.Path `json:"path"`
	At   time.Time   `json:"at,omitzero"`
	// Older says that the file is new to the tree and older than the capture before, so it was moved here.
	Older bool `json:"older,omitzero"`
}

// OtherCall is a call of another session.
type OtherCall struct {
	ID    string       `json:"id"`
	Order events.Order `json:"order"`
	owner.Call
}

// Call is a tool call, as it begins or ends.
type Call struct {
	ID    string       `json:"id"`
	Entry events.Entry `json:"entry"`
	// Paths are the files that the input names, relative to the workspace.
	Paths []string `json:"paths,omitempty"`
	// These are as in [agent.Call].
	ReadOnly   bool           `json:"read_only,omitzero"`
	Delegates  bool           `json:"delegates,omitzero"`
	Duration   *time.Duration `json:"duration,omitzero"`
	Background string         `json:"background,omitzero"`
	// Away says that it runs in another folder, and names nothing in this workspace.
	Away bool `json:"away,omitzero"`
}

// Facts returns what decides whose a change is, as far as the call's own hooks tell it.
func (c Call) Facts() owner.Call {
	facts := owner.Call{
		Kind: owner.Runs, Names: c.Paths, Began: c.Entry.Began, Ended: c.Entry.Ended, Duration: c.Duration,
		Background: c.Background != "", Unlikely: c.Away || c.Delegates,
	}
	switch {
	case c.ReadOnly || c.Away && agent.EditsFiles(c.Entry.Tool):
		facts.Kind = owner.Reads
	case len(c.Paths) > 0 && agent.EditsFiles(c.Entry.Tool):
		facts.Kind, facts.Unlikely = owner.Edits, c.Entry.Failed
	case c.Entry.Tool == "" && len(c.Paths) == 0 && !c.Away:
		facts.Names = shell.Names(c.Entry.Command)
	}
	return facts
}

// Owner says that a path with this content is not the work of this session's calls.
type Owner struct {
	Path fsutil.Path `json:"path"`
	Ref  events.Ref  `json:"ref"`
	// Call is set only in a log of format 2, where it names one of those calls after all.
	Call string `json:"call,omitzero"`
}

// maxText leaves room for JSON's escapes within the limit of a report.
const maxText = events.MaxText / 8

// NoteOf returns the note for a hook in a workspace, with its secrets masked. Its kind is empty if there is nothing to note.
func NoteOf(hook agent.Hook, workspace string, known *secret.Set) Note {
	note := Note{At: cmp.Or(hook.At, time.Now().UTC()), Hook: hook.Digest}
	switch hook.Kind {
	case agent.HookNotice:
		note.Kind, note.Call.Background = Notice, hook.Call.Background
	case agent.HookPrompt:
		note.Kind, note.Text = Prompt, shorten(known.Mask(hook.Prompt), events.MaxText)
		note.TurnID, note.Transcript = hook.Turn, agent.Transcript{Model: hook.Model, Until: hook.Since}
	case agent.HookSaid:
		note.Kind, note.Transcript.Messages = Said, []agent.Message{{Text: shorten(known.Mask(hook.Answer), events.MaxText), At: note.At}}
	case agent.HookCallBegan:
		note.Kind, note.Call = Began, callOf(hook, workspace, known)
	case agent.HookCallEnded:
		note.Kind, note.Call = Ended, callOf(hook, workspace, known)
	case agent.HookTurnEnded, agent.HookInterrupted, agent.HookSessionEnded:
		if note.Kind = Interrupted; hook.Kind == agent.HookTurnEnded {
			note.Kind = Stopped
		}
		note.Text = shorten(known.Mask(hook.Answer), maxText)
		note.Transcript = hook.Transcript
		note.Transcript.Model, note.Transcript.Messages = cmp.Or(hook.Transcript.Model, hook.Model), nil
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
	call := BareCall(hook, workspace)
	call.Entry = entry
	return call
}

// BareCall returns a hook's call without any of its text. That is enough to tell what kind of call it is, and needs no masking.
func BareCall(hook agent.Hook, workspace string) Call {
	reported := hook.Call
	call := Call{
		ID: reported.ID, Entry: events.Entry{Tool: reported.Tool}, ReadOnly: reported.ReadOnly, Delegates: reported.Delegates,
		Duration: reported.Duration, Background: reported.Background,
	}
	for _, path := range Named(hook) {
		if relative, err := filepath.Rel(workspace, path); err == nil && filepath.IsLocal(relative) {
			call.Paths = append(call.Paths, filepath.ToSlash(relative))
		}
	}
	call.Away = len(call.Paths) == 0 && (len(reported.Paths) > 0 && agent.EditsFiles(reported.Tool) || hook.Dir != "" && !fsutil.Inside(hook.Dir, workspace))
	return call
}

// Named returns the absolute paths that a hook's call spells out and may write.
func Named(hook agent.Hook) (paths []string) {
	const most = 500
	if hook.Call.ReadOnly {
		return nil
	}
	names := hook.Call.Paths
	if hook.Call.Tool == "" {
		names = slices.Concat(names, shell.Names(hook.Call.Command))
	}
	for _, name := range names[:min(len(names), max(most, len(hook.Call.Paths)))] {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
			name = filepath.Join(home, name[2:])
		} else if !filepath.IsAbs(name) {
			name = filepath.Join(hook.Dir, name)
		}
		// A tool may write through a link, or replace the link itself.
		dir, _ := fsutil.Resolve(filepath.Dir(name))
		target, _ := fsutil.Resolve(name)
		paths = append(paths, slices.Compact([]string{target, filepath.Join(dir, filepath.Base(name))})...)
	}
	return paths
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

// Plain returns only what a capture found, and not how that differs from the one before. It is for a turn that begins there.
func (e Evidence) Plain() Evidence {
	return Evidence{Tree: e.Tree, NotCaptured: e.NotCaptured, Gap: e.Gap, Checkout: e.Checkout}
}

// AsSeen returns a note that has only this one's evidence.
func (n Note) AsSeen() Note { return Note{Kind: Seen, At: n.At, Order: n.Order, Evidence: n.Evidence} }
