package events

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Activity is what an agent did within a dispatch. The controller reads none of it but the usage.
type Activity struct {
	Usage Usage `json:"usage,omitzero"`
	// Transcript names JSON lines, each an [Entry].
	Transcript Ref `json:"transcript,omitzero"`
	// Receipts names the [ToolReceipts].
	Receipts Ref `json:"receipts,omitzero"`
	// Steps names a JSON array of [Step].
	Steps Ref `json:"steps,omitzero"`
	// Model is the one that really answered, if the agent said which.
	Model string `json:"model,omitzero" since:"2"`
	// Notes is nil if there is nothing to note.
	Notes *Notes `json:"notes,omitzero" since:"2"`
}

// Notes are what else is known of a dispatch.
type Notes struct {
	// Hooked says that hooks reported each call of a dispatch, or that its stage only reads. The steps
	// then hold all that the agent changed, and any other difference between the trees is an outside edit.
	Hooked bool `json:"hooked,omitzero"`
	// Commits are those that were made during the turn, oldest first.
	Commits []Commit `json:"commits,omitempty"`
	// NotCaptured names some of the paths that are missing from the trees though nothing ignores them.
	NotCaptured []NotCaptured `json:"not_captured,omitempty"`
	// Operation is set for a turn of [ProviderAutoCode].
	Operation Operation `json:"operation,omitzero"`
	// Checkout is where Git stood as the dispatch began.
	Checkout Checkout `json:"checkout,omitzero" since:"3"`
	// Order places the dispatch's start among all that happened in its worktree.
	Order Order `json:"order,omitzero" since:"3"`
	// Continues says that the agent went on with the turn before, with no new prompt.
	Continues bool `json:"continues,omitzero" since:"3"`
	// Joined says that the turn began in another worktree, where its usage is counted.
	Joined bool `json:"joined,omitzero" since:"3"`
	// Position is the one that the dispatch had in its own session, in a history that is made of several.
	Position string `json:"position,omitzero" since:"3"`
	// Skipped counts the steps that it had there before its first one here.
	Skipped int `json:"skipped,omitzero" since:"3"`
}

// Checkout is the commit and the branch that a worktree is on. The branch is empty if HEAD is detached.
type Checkout struct {
	Head   CommitID `json:"head,omitzero"`
	Branch string   `json:"branch,omitzero"`
}

// Order is a counter that only grows within a worktree, even if the clock goes back. It
// keeps up with the microseconds since 1970, so it also compares with what only has a time.
type Order int64

// OrderAt stands in for the counter where only a time is known.
func OrderAt(at time.Time) Order { return Order(max(at.UnixMicro(), 0)) }

// Next returns the counter's value for something that happens now.
func (o Order) Next(now time.Time) Order { return max(o+1, OrderAt(now)) }

// WholeTree is the path of a [NotCaptured] that says that no file at all could be captured.
const WholeTree = "./"

// Gap says why some of the dispatch's changes may be missing. It is empty if none is.
func (n Notes) Gap() string {
	for _, left := range n.NotCaptured {
		if left.Path == WholeTree {
			return left.Why
		}
	}
	return ""
}

// LeavesOut reports whether a path is, or lies below, one that was not captured.
func (n Notes) LeavesOut(path string) bool {
	return slices.ContainsFunc(n.NotCaptured, func(left NotCaptured) bool {
		return left.Path == path || strings.HasSuffix(left.Path, "/") && strings.HasPrefix(path, left.Path)
	})
}

// Commit is a Git commit.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// NotCaptured is a file or directory that could not be captured, such as one that is unreadable or too large.
// The path of a directory ends in a slash.
type NotCaptured struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Usage is what a dispatch, or a whole run, consumed.
type Usage struct {
	// InputTokens excludes CachedTokens, whichever way the provider counts.
	InputTokens  int64 `json:"input_tokens"`
	CachedTokens int64 `json:"cached_tokens"`
	// OutputTokens includes reasoning.
	OutputTokens int64 `json:"output_tokens"`
	// CostUSD is zero if the provider reports no cost.
	CostUSD float64 `json:"cost_usd"`
}

// Add returns the sum of two usages.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		InputTokens:  u.InputTokens + other.InputTokens,
		CachedTokens: u.CachedTokens + other.CachedTokens,
		OutputTokens: u.OutputTokens + other.OutputTokens,
		CostUSD:      max(0, min(math.MaxFloat64, u.CostUSD+other.CostUSD)), // JSON has no infinity.
	}
}

// Tokens is the sum of all three counts.
func (u Usage) Tokens() int64 { return u.InputTokens + u.CachedTokens + u.OutputTokens }

func (u Usage) String() string {
	text := fmt.Sprintf("%d tokens", u.Tokens())
	if u.Tokens() == 0 {
		text = "tokens not reported"
	}
	if u.CostUSD > 0 {
		text += fmt.Sprintf(", $%.4f", u.CostUSD)
	}
	return text
}

// EntryKind is the kind of a line in a transcript.
type EntryKind string

// The kinds of entry.
const (
	// EntryMessage is what the agent said.
	EntryMessage EntryKind = "message"
	// EntryTool is a tool call.
	EntryTool EntryKind = "tool"
	// EntryPrompt is what a person typed to an agent that the record workflow runs.
	EntryPrompt EntryKind = "prompt"
	// EntryText is anything else that the provider printed, an unknown stream event included.
	EntryText EntryKind = "text"
)

// Entry is one line of a transcript, in the same form for every provider.
type Entry struct {
	Kind EntryKind `json:"kind"`
	Text string    `json:"text,omitzero"`
	// Tool is empty for a shell command. For another tool it is that tool's name, and Command sums up its input.
	Tool    string `json:"tool,omitzero"`
	Command string `json:"command,omitzero"`
	// ExitCode is nil if the provider gave none.
	ExitCode *int   `json:"exit_code,omitzero"`
	Output   string `json:"output,omitzero"`
	// Input is the whole input of a call that a hook reported, as JSON text, and Failed says that the agent called it a failure.
	Input  string `json:"input,omitzero" since:"2"`
	Failed bool   `json:"failed,omitzero" since:"2"`
	// Began and Ended are the times of such a call. Ended is zero if no hook reported its end. A message has only Began.
	Began time.Time `json:"began,omitzero" since:"2"`
	Ended time.Time `json:"ended,omitzero" since:"2"`
}

// Call describes a tool call in a line.
func (e Entry) Call() string {
	if e.Tool != "" {
		return firstLine(e.Tool + " " + e.Command)
	}
	return firstLine(e.Command)
}

// ToolReceipts lists the shell commands that a dispatch's provider ran. A review may cite only these.
type ToolReceipts struct {
	Dispatch DispatchID    `json:"dispatch"`
	Commands []ToolReceipt `json:"commands"`
}

// ToolReceipt is one shell command that an agent ran. Its output is in the transcript.
type ToolReceipt struct {
	Command  string `json:"command"`
	ExitCode *int   `json:"exit_code"`
}

// Step is the tree at one moment inside a dispatch. Steps are never compared in a replay.
type Step struct {
	Source Digest `json:"source"`
	// Label is the tool call or the mark's label.
	Label string `json:"label"`
	// Exact is true for a mark, and for a call that hooks could tell apart from all others.
	// Any other step may hold some changes of another call.
	Exact bool `json:"exact"`
	// Call says which of the transcript's tool calls the step follows, from 1. It is 0 for any other step.
	Call int `json:"call,omitzero"`
	// Before is the tree on which the step began, if an outside edit made that differ from the tree of the step before.
	Before Digest `json:"before,omitzero" since:"2"`
	// At is when a hook last reported the call.
	At time.Time `json:"at,omitzero" since:"2"`
	// Git is the tree that Git alone would have left, if Git changed files. The call's own changes start from there.
	Git Digest `json:"git,omitzero" since:"3"`
	// Sure is the tree with only the changes that are surely the call's, if it also has doubtful ones.
	Sure Digest `json:"sure,omitzero" since:"3"`
	// BeganOn is where Git stood as the call began, if someone had moved it since the step before.
	BeganOn *Checkout `json:"began_on,omitzero" since:"3"`
	// Checkout is where Git stood after the call, if that differs from before.
	Checkout *Checkout `json:"checkout,omitzero" since:"3"`
	// Order places the call's end among all that happened in its worktree.
	Order Order `json:"order,omitzero" since:"3"`
}

// Trees returns the sources that the step names, in the order in which they came about.
func (s Step) Trees() []Digest {
	return append(slices.DeleteFunc([]Digest{s.Before, s.Git, s.Sure}, Digest.IsZero), s.Source)
}
