package rewind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/agent/provider"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
)

// Continuation says how a person goes on.
type Continuation struct {
	Agent string
	// Conversation is the agent's own id of the session. It is empty if the command begins a new one.
	Conversation string
	// Command is for sh. For an agent that is not built in, it only prints the note, and is empty if there is none.
	Command string
	// Note is the file of the hand-over note, if one takes the place of the conversation, and Why says why it does.
	Note, Why string
}

// A Point is the start of a turn in a session, or the session's end.
type Point struct {
	// Agent is the session's own.
	Agent string
	// earlier are the turns before the point, with those that a rewound conversation began with.
	earlier []history.Turn
	mark    agent.Bookmark
	// turn begins at the point, and is empty at the end. Dir is the session's folder.
	turn events.DispatchID
	dir  string
	// workspace is the session's worktree, and is empty for a recording. Home is where in or around it the agent began.
	workspace, home string
}

// Before returns the point before the turn that a dispatch is part of. The empty dispatch stands for the end.
func Before(ctx context.Context, h *history.History, dispatch events.DispatchID) (Point, error) {
	dispatches, err := h.Turns(ctx, 0)
	if err != nil {
		return Point{}, err
	} else if len(dispatches) == 0 {
		return Point{}, fmt.Errorf("%s has no turn yet", filepath.Base(h.Dir))
	}
	p := Point{Agent: dispatches[0].Agent, earlier: history.JoinTurns(dispatches), dir: h.Dir}
	if at := slices.IndexFunc(p.earlier, func(turn history.Turn) bool {
		return turn.Dispatch == dispatch || slices.Contains(turn.Continued, dispatch)
	}); at >= 0 {
		p.turn, p.earlier = p.earlier[at].Dispatch, p.earlier[:at]
	}
	if !h.IsRun() || !rundir.IsSession(h.Dir) {
		return p, nil
	}
	p.workspace = rundir.WorkspaceAround(h.Dir)
	for _, mark := range rundir.Bookmarks(h.Dir) {
		if dispatch == "" || mark.Dispatch == p.turn {
			p.mark = mark.Bookmark
		}
		// An agent's folder may follow its `cd`.
		if dir, err := fsutil.ExistingFolder(string(mark.Dir)); err == nil && mark.Dir != "" && p.home == "" && (fsutil.Inside(dir, p.workspace) || fsutil.Inside(p.workspace, dir)) {
			p.home = dir
		}
	}
	if dir, before := rundir.RewoundFrom(h.Dir, p.mark.Session); dir != "" {
		original, _ := Open(ctx, dir, before) // A damaged one costs a note only its first turns.
		p.earlier = append(original.earlier, p.earlier...)
	}
	return p, nil
}

// Open is [Before] for the session in a folder.
func Open(ctx context.Context, dir string, dispatch events.DispatchID) (Point, error) {
	h, err := history.Open(dir)
	if err != nil {
		return Point{}, err
	}
	defer h.Close()
	return Before(ctx, h, dispatch)
}

// Original is the agent's own id of the recorded session, if that is known.
func (p Point) Original() string { return p.mark.Session }

// A Part is where a conversation's turns begin in one worktree.
type Part struct {
	Workspace string
	First     history.Position
}

// Elsewhere returns what the conversation did in other worktrees from the point on.
func (p Point) Elsewhere() (parts []Part) {
	if p.mark.At.IsZero() {
		return nil
	}
	for _, dir := range rundir.SessionsBeside(p.dir) {
		marks := rundir.Bookmarks(dir)
		first := slices.IndexFunc(marks, func(mark rundir.Bookmark) bool { return mark.Session == p.mark.Session && !mark.At.Before(p.mark.At) })
		if first < 0 {
			continue
		}
		if workspace := rundir.WorkspaceAround(dir); workspace != "" && workspace != p.workspace {
			parts = append(parts, Part{workspace, history.Position{Run: filepath.Base(dir), At: string(marks[first].Dispatch)}})
		}
	}
	return parts
}

// Resume returns the agent's own command for going on with the whole session.
func (p Point) Resume() (Continuation, error) {
	described, err := p.reachable(p.Agent)
	if err == nil && p.mark.Session == "" {
		err = errors.New("the agent's id for it was not recorded")
	}
	return p.continuation(described, p.mark.Session, err)
}

// Rewind gives an agent, by default the session's own, a new conversation that ends at the point.
func (p Point) Rewind(ctx context.Context, name string, host caller.Host) (Continuation, error) {
	described, err := p.reachable(cmp.Or(name, p.Agent))
	var id string
	if err == nil {
		id, err = p.shorten(ctx, described, cmp.Or(p.home, p.workspace), host)
	}
	if err == nil && id != "" {
		if err := rundir.NoteRewound(p.dir, id, p.turn); err != nil {
			return Continuation{}, err
		}
	}
	return p.continuation(described, id, err)
}

// Fork returns what the first dispatch of a fork in another workspace goes on from: a new session of the named provider, or else a note.
func (p Point) Fork(ctx context.Context, name, workspace string, host caller.Host) (id, note string) {
	described, err := p.reachable(name)
	if err == nil && described.Conversations.TiedToFolder() {
		err = fmt.Errorf("%s keeps a conversation with its folder", name)
	} else if err == nil {
		id, err = p.shorten(ctx, described, workspace, host)
	}
	if err == nil || len(p.earlier) == 0 {
		return id, ""
	} else if described.Conversations.CanShorten() && name == p.Agent {
		host.Observer.Warn("the fork starts from a hand-over note, because %v", err)
	}
	return "", handOver(p.earlier)
}

// reachable returns the named agent, and why it cannot get at the session's conversation if it cannot.
func (p Point) reachable(name string) (agent.Agent, error) {
	described, builtin := agent.Named(name)
	switch described.Name = name; {
	case name != p.Agent:
		return described, fmt.Errorf("%s cannot read a conversation with %s", name, p.Agent)
	case !builtin:
		return described, fmt.Errorf("AutoCode does not know how %s keeps its conversations", name)
	case p.workspace == "":
		return described, errors.New("a recording does not hold the agent's own log")
	case p.home == "" && p.mark.Dir != "" && described.Conversations.TiedToFolder():
		return described, fmt.Errorf("%s finds the conversation only in %s, and the project has moved", name, p.mark.Dir)
	}
	return described, nil
}

// shorten returns no id, and no error, if there is nothing to go on from.
func (p Point) shorten(ctx context.Context, described agent.Agent, dir string, host caller.Host) (string, error) {
	if !described.Conversations.CanShorten() {
		return "", fmt.Errorf("%s has no known way to shorten a conversation", described.Name)
	}
	id, err := described.Conversations.Shorten(ctx, p.mark, provider.Program(described.Name, dir, host.Environ()))
	if err == nil && id == "" && len(p.earlier) > 0 {
		err = errors.New("the earlier turns were not found in the agent's own log")
	}
	return id, err
}

// continuation resumes the session id or, if an obstacle is in the way, starts a new one from a note.
func (p Point) continuation(described agent.Agent, id string, obstacle error) (Continuation, error) {
	if p.workspace == "" {
		return Continuation{}, fmt.Errorf("the worktree of the session %s is gone; if it has moved, run this command there", filepath.Base(p.dir))
	}
	next, read := Continuation{Agent: described.Name}, ""
	if obstacle != nil && len(p.earlier) > 0 {
		dir, err := filepath.Abs(p.dir)
		if err != nil {
			return next, err
		}
		next.Note, next.Why = filepath.Join(dir, "hand-over-"+cmp.Or(strings.ReplaceAll(string(p.turn), "#", "-"), "end")+".md"), obstacle.Error()
		// Gemini CLI and Qwen Code would attach whatever file follows an at sign.
		note := strings.ReplaceAll(handOver(p.earlier), "@", `\@`) + waitForPrompt
		if err := fsutil.Replace(next.Note, []byte(note)); err != nil {
			return next, fmt.Errorf("write the hand-over note: %w", err)
		}
		read = shell.Join([]string{"cat", next.Note})
	}
	if _, builtin := agent.Named(described.Name); !builtin {
		next.Command = read
		return next, nil
	}
	switch start := described.Conversations.Start(); {
	case obstacle == nil && id != "":
		if err := rundir.AddShownIDs(p.dir, slices.Compact([]string{p.mark.Session, id})...); err != nil {
			return next, err
		}
		next.Conversation, next.Command = id, shell.Join(described.Conversations.Resume(id))
	case read != "":
		next.Command = shell.Join(start) + ` "$(` + read + `)"`
	default:
		next.Command = start[0]
	}
	next.Command = shell.Join([]string{"cd", cmp.Or(p.home, p.workspace)}) + " && " + next.Command
	return next, nil
}
