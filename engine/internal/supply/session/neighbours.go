package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

const (
	// callsFile, in a worktree's folder, remembers an [activity].
	callsFile = "calls"
	// callLife is how long a call that reports no end is still taken for open by other sessions.
	callLife = 30 * time.Minute
)

// activity is what the sessions in one worktree know of each other.
type activity struct {
	// Tree is the latest capture by any of them.
	Tree events.Digest
	// Open holds their calls that can write, in the order in which they began.
	Open []openCall
}

type openCall struct {
	Session string
	Began   time.Time
	Call    turnlog.Call
}

// shareChanges keeps a session from taking the blame for what another did in the same worktree. While calls of
// others are open, it tells each session who made the changes since the last capture. The caller holds the
// worktree's lock, and adds the note afterwards. If this fails, each session judges by its own calls alone.
func (s *Session) shareChanges(note turnlog.Note) {
	if s.lock == nil || note.Call.ReadOnly || note.Call.Delegates {
		return
	}
	var shared activity
	path, own := filepath.Join(s.workspace.folder(), callsFile), filepath.Base(s.Dir)
	sealed.Load(path, &shared)
	shared.Open = slices.DeleteFunc(shared.Open, func(open openCall) bool { return note.At.Sub(open.Began) > callLife })
	if !note.Tree.IsZero() {
		if !shared.Tree.IsZero() && slices.ContainsFunc(shared.Open, func(open openCall) bool { return open.Session != own }) {
			s.claimChanges(shared, note)
		}
		shared.Tree = note.Tree
	}
	switch note.Kind {
	case turnlog.Began:
		entry := events.Entry{Tool: note.Call.Entry.Tool, Command: fmt.Sprintf("%.4000s", note.Call.Entry.Command)}
		shared.Open = append(shared.Open, openCall{own, note.At, turnlog.Call{ID: note.Call.ID, Entry: entry, Paths: note.Call.Paths}})
	case turnlog.Ended:
		if at := slices.IndexFunc(shared.Open, func(open openCall) bool { return open.Session == own && open.Call.ID == note.Call.ID }); at >= 0 {
			shared.Open = slices.Delete(shared.Open, at, at+1)
		}
	default:
		shared.Open = slices.DeleteFunc(shared.Open, func(open openCall) bool { return open.Session == own })
	}
	_ = sealed.Save(path, shared)
}

func (s *Session) claimChanges(shared activity, note turnlog.Note) {
	changes, _ := source.Diff(s.store.Pack(), shared.Tree, note.Tree)
	var calls []turnlog.Call
	owners := map[string][]turnlog.Owner{}
	for _, open := range shared.Open {
		calls, owners[open.Session] = append(calls, open.Call), nil
	}
	for _, change := range changes {
		index, exact := turnlog.Choose(calls, change.Path)
		for session := range owners {
			owner := turnlog.Owner{Path: []byte(change.Path), Ref: change.New.Ref}
			if session == shared.Open[index].Session {
				owner.Call, owner.Exact = calls[index].ID, exact
			}
			owners[session] = append(owners[session], owner)
		}
	}
	for session, owners := range owners {
		if log, open := turnlog.Current(filepath.Join(filepath.Dir(s.Dir), session)); open && len(owners) > 0 {
			_ = log.Append(turnlog.Note{Kind: turnlog.Claim, At: note.At, Owners: owners})
		}
	}
}

// shareTree tells the worktree's sessions that none of their open calls made this tree.
func (s *Session) shareTree(tree events.Digest) {
	var shared activity
	path := filepath.Join(s.workspace.folder(), callsFile)
	sealed.Load(path, &shared)
	shared.Tree = tree
	_ = sealed.Save(path, shared) // As in shareChanges.
}
