package gitdir

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/events"
)

// State is all of a repository that changes when Git changes a worktree's files.
type State struct {
	events.Checkout
	// Stashes are the newest entries of the stash, the oldest first.
	Stashes []events.CommitID `json:"stashes,omitempty"`
	// Merging or Picking is the commit that Git is bringing in, while it waits for a conflict to be resolved.
	Merging events.CommitID `json:"merging,omitzero"`
	Picking events.CommitID `json:"picking,omitzero"`
}

// MaxStashes is how many entries of the stash a state holds.
const MaxStashes = 32

// State reads the state from Git's files. Known is false where refs are kept in another form, so that only Git can tell.
func (f Folders) State() (state State, known bool) {
	if f.Own == "" {
		return state, true
	}
	head := firstLine(filepath.Join(f.Own, "HEAD"))
	if ref, symbolic := strings.CutPrefix(head, "ref: "); symbolic {
		state.Branch, head = strings.TrimPrefix(ref, "refs/heads/"), f.resolve(ref)
	}
	state.Head, state.Merging = commit(head), commit(firstLine(filepath.Join(f.Own, "MERGE_HEAD")))
	state.Picking = commit(firstLine(filepath.Join(f.Own, "CHERRY_PICK_HEAD")))
	// This file can outlast its rebase.
	if picked := commit(firstLine(filepath.Join(f.Own, "REBASE_HEAD"))); picked != "" &&
		(fsutil.Exists(filepath.Join(f.Own, "rebase-merge")) || fsutil.Exists(filepath.Join(f.Own, "rebase-apply"))) {
		state.Picking = picked
	}
	for line := range strings.Lines(string(fsutil.ReadSmall(filepath.Join(f.Common, "logs", "refs", "stash")))) {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 && commit(fields[1]) != "" {
			state.Stashes = append(state.Stashes, commit(fields[1]))
		}
	}
	state.Stashes = state.Stashes[max(0, len(state.Stashes)-MaxStashes):]
	return state, state.Branch != ".invalid"
}

// resolve returns "" for a branch that has no commit yet.
func (f Folders) resolve(ref string) string {
	if !filepath.IsLocal(ref) {
		return ""
	} else if id := firstLine(filepath.Join(f.Common, ref)); id != "" {
		return id
	}
	packed, _ := fsutil.ReadRegular(filepath.Join(f.Common, "packed-refs"), events.MaxDocument)
	before, _, found := bytes.Cut(packed, []byte(" "+ref+"\n"))
	if !found {
		return ""
	}
	return string(before[bytes.LastIndexByte(before, '\n')+1:])
}

func firstLine(file string) string {
	line, _, _ := strings.Cut(string(fsutil.ReadSmall(file)), "\n")
	return strings.TrimSpace(line)
}

func commit(text string) events.CommitID {
	if events.CommitID(text).Validate() != nil {
		return ""
	}
	return events.CommitID(text)
}

// Equal reports whether Git has not moved between two states.
func (s State) Equal(other State) bool {
	return s.Checkout == other.Checkout && s.Merging == other.Merging && s.Picking == other.Picking && slices.Equal(s.Stashes, other.Stashes)
}
