package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

// conversationsFolder, in the state folder, has a file for each conversation that is being recorded.
const conversationsFolder = "conversations"

// A conversation is what an agent calls a session. It has a [Session] in each recorded worktree in which it works.
type conversation struct {
	agent, id, state, path string
	host                   caller.Host
	turn                   currentTurn
	// found remembers the answers of find.
	found map[string]*Workspace
}

// currentTurn is what a conversation's file holds.
type currentTurn struct {
	// Opening is the note with which the turn begins in a worktree that it enters later. It is dropped when the turn ends.
	Opening turnlog.Note
	// Roots are the worktrees in which the turn has a part, in the order in which it entered them.
	Roots []fsutil.Path
	// SecretFiles are masked in each of the conversation's sessions, in later turns too.
	SecretFiles text.Paths `json:",omitzero"`
}

func openConversation(name, id string, host caller.Host) (*conversation, error) {
	state, err := host.StateDir()
	c := &conversation{agent: name, id: id, state: state, host: host, found: map[string]*Workspace{}}
	c.path = filepath.Join(state, conversationsFolder, events.Sum([]byte(name + "\x00" + id)).String()[:32])
	sealed.Load(c.path, &c.turn)
	return c, err
}

// deliver records a hook in each worktree that it concerns, and returns their sessions.
func (c *conversation) deliver(ctx context.Context, hook agent.Hook) (parts []*Session, err error) {
	home := c.home(&hook)
	workspaces := c.open(home)
	if hook.Kind == agent.HookCallEnded && c.noteDeleted() {
		clear(c.found) // A new folder in the place of a deleted one now has its history.
		return c.deliver(ctx, hook)
	}
	switch hook.Kind {
	case agent.HookPrompt:
		if queued := hook.Turn != "" && hook.Turn == c.turn.Opening.TurnID; !queued {
			// No hook has told of the end of the last turn in the other worktrees.
			for _, w := range workspaces {
				if home == nil || w.Root != home.Root {
					s := c.session(w)
					err = errors.Join(err, s.record(ctx, agent.Hook{Kind: agent.HookInterrupted, At: hook.At, Session: c.id, TranscriptPath: hook.TranscriptPath}, turnlog.Note{}), s.Close())
				}
			}
			// What came before is another's to count: a turn elsewhere, or the parent of a fork. An agent's times end at the millisecond.
			if home == nil || len(c.turn.Roots) == 0 || string(c.turn.Roots[0]) != home.Root {
				hook.Since = hook.At.Add(-time.Millisecond)
			}
			workspaces, c.turn.Roots = nil, nil
		}
		workspaces = append(workspaces, home)
	case agent.HookCallBegan, agent.HookCallEnded:
		workspaces = append(workspaces, home)
		for _, path := range turnlog.Named(hook) {
			workspaces = append(workspaces, c.find(path))
		}
	default:
		if len(workspaces) == 0 { // The turn has ended, and may go on where it began.
			for _, root := range c.turn.Roots {
				workspaces = append(workspaces, c.find(string(root)))
			}
			workspaces = append(workspaces, home)[:1]
		}
	}
	before, began, learned := len(c.turn.Roots), c.beganAt(hook, workspaces), c.learnSecretFiles(hook, home, workspaces)
	for _, w := range workspaces {
		if w == nil || slices.ContainsFunc(parts, func(s *Session) bool { return s.workspace.Root == w.Root }) {
			continue
		}
		s, partErr := c.record(ctx, hook, w, began)
		parts, err = append(parts, s), errors.Join(err, partErr)
	}
	return parts, errors.Join(err, c.save(hook, parts, learned || len(c.turn.Roots) != before))
}

// session returns the conversation's session in a worktree, to be added to.
func (c *conversation) session(w *Workspace) *Session {
	s := w.Session(c.agent, c.id)
	s.secretFilesElsewhere = c.turn.SecretFiles
	return s
}

// enters reports whether a worktree is new to the turn. It may be in the place of one that the turn has removed.
func (c *conversation) enters(w *Workspace) bool {
	return w != nil && (w.name == "" || !slices.Contains(c.turn.Roots, fsutil.Path(w.Root)))
}

// beganAt returns when the call began whose end a hook reports. It is zero unless that
// is a shell command that brings the turn to another worktree.
func (c *conversation) beganAt(hook agent.Hook, workspaces []*Workspace) time.Time {
	if hook.Kind != agent.HookCallEnded || !slices.ContainsFunc(workspaces, c.enters) {
		return time.Time{}
	}
	for _, w := range workspaces {
		if w == nil || w.name == "" {
			continue
		}
		s := w.Session(c.agent, c.id)
		s.shared = w.activity()
		for _, call := range s.running() {
			if call.ID == hook.Call.ID && call.Entry.Tool == "" && call.Entry.Ended.IsZero() {
				return call.Entry.Began
			}
		}
	}
	return time.Time{}
}

// record adds a hook to the conversation's session in one worktree. Began is as [conversation.beganAt] returns it.
func (c *conversation) record(ctx context.Context, hook agent.Hook, w *Workspace, began time.Time) (_ *Session, err error) {
	enters := c.enters(w)
	if w.name == "" {
		if err := w.prepare(); err != nil {
			return w.Session(c.agent, c.id), err
		}
	}
	var opening turnlog.Note
	if enters {
		opening = c.turn.Opening
		opening.Joined, c.turn.Roots = len(c.turn.Roots) > 0, append(c.turn.Roots, fsutil.Path(w.Root))
	}
	s := c.session(w)
	defer s.Close() // This is for a panic.
	if !began.IsZero() && opening.Joined {
		err = s.beginLate(ctx, hook, opening, began)
	}
	return s, errors.Join(err, s.record(ctx, hook, opening), s.Close())
}

// save writes down what later hooks need. Where nothing is recorded it writes nothing, unless the agent stands above a folder that is.
func (c *conversation) save(hook agent.Hook, parts []*Session, changed bool) error {
	switch hook.Kind {
	case agent.HookSessionEnded:
		return os.RemoveAll(c.path)
	case agent.HookPrompt:
		s := &Session{workspace: &Workspace{Root: hook.Dir, host: c.host}, id: c.id}
		if len(parts) > 0 {
			s = parts[0]
		} else if !c.standsAboveRecorded(hook.Dir) {
			return os.RemoveAll(c.path)
		}
		c.turn.Opening = turnlog.NoteOf(hook, s.workspace.Root, s.secrets())
		c.turn.Opening.TranscriptPath, c.turn.Opening.Offset, c.turn.Opening.Bookmark = hook.TranscriptPath, sizeOf(hook.TranscriptPath), hook.Bookmark()
	case agent.HookTurnEnded, agent.HookInterrupted:
		if c.turn.Opening = (turnlog.Note{}); len(c.turn.Roots) == 0 {
			return os.RemoveAll(c.path)
		}
	default:
		if !changed {
			return nil
		}
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	lock, err := dirlock.Await(context.Background(), filepath.Dir(c.path))
	if err != nil {
		return err
	}
	defer lock.Close()
	// A call that runs beside this one may have entered another worktree meanwhile.
	if saved := (currentTurn{}); hook.Kind != agent.HookPrompt && sealed.Load(c.path, &saved) {
		c.turn.Roots = slices.Concat(saved.Roots, slices.DeleteFunc(c.turn.Roots, func(root fsutil.Path) bool { return slices.Contains(saved.Roots, root) }))
		c.turn.SecretFiles = slices.Compact(slices.Sorted(slices.Values(slices.Concat(saved.SecretFiles, c.turn.SecretFiles))))
	}
	return sealed.Save(c.path, c.turn)
}

func (c *conversation) standsAboveRecorded(dir string) bool {
	if fsutil.Exists(filepath.Join(c.state, allFile)) {
		return true
	}
	files, _ := fs.Glob(os.DirFS(c.state), path.Join(storesFolder, "*", rundir.WorktreesFolder, "*", rundir.RootFile)) // The pattern is sound.
	dir, _ = fsutil.Resolve(dir)
	return slices.ContainsFunc(files, func(file string) bool {
		var root fsutil.Path
		return sealed.Load(filepath.Join(c.state, file), &root) && strings.HasPrefix(string(root), dir+"/") && c.find(string(root)) != nil
	})
}

// home returns the recorded worktree in which the agent stands, or nil.
func (c *conversation) home(hook *agent.Hook) *Workspace {
	w := c.find(hook.Dir)
	// An agent may go on naming a folder that was renamed, while its process has moved with it.
	if here, err := os.Getwd(); w == nil && err == nil && !fsutil.Exists(hook.Dir) {
		if w = c.find(here); w != nil {
			hook.Dir = here
		}
	}
	return w
}

// open returns the worktrees in which the turn is open.
func (c *conversation) open(home *Workspace) (open []*Workspace) {
	all := []*Workspace{home}
	for _, root := range slices.Backward(c.turn.Roots) {
		w := removedAt(string(root), c.state, c.host)
		if w == nil || home != nil && w.folder() == home.folder() { // The agent may have moved with it.
			w = c.find(string(root))
		}
		all = slices.Insert(all, 0, w)
	}
	for _, w := range all {
		if w != nil && w.name != "" && !slices.Contains(open, w) {
			if _, isOpen := turnlog.Current(w.Session(c.agent, c.id).Dir); isOpen {
				open = append(open, w)
			}
		}
	}
	return open
}

// noteDeleted marks the turn's worktrees that [conversation.open] did not find, and reports whether any was not yet marked.
func (c *conversation) noteDeleted() (marked bool) {
	for _, root := range c.turn.Roots {
		if w, searched := c.found[string(root)]; searched && (w == nil || w.name == "") {
			marked = markDeleted(string(root), c.state) || marked
		}
	}
	return marked
}

// find returns the recorded worktree that holds a path, which need not exist, or nil. An agent that has gone into a
// submodule or another nested repository stays in the session that it has above.
func (c *conversation) find(path string) (nearest *Workspace) {
	dir, err := fsutil.Resolve(path)
	if err != nil {
		return nil
	}
	for inRepository := false; ; dir = filepath.Dir(dir) {
		w, known := c.found[dir]
		if info, err := os.Stat(dir); !known && err == nil && info.IsDir() {
			w = at(dir, c.state, c.host)
		}
		if c.found[dir] = w; w != nil {
			if w.Enabled() && w.name != "" && fsutil.Exists(w.Session(c.agent, c.id).Dir) {
				return w
			} else if nearest == nil && !inRepository && w.Enabled() {
				nearest = w
			}
			// Another worktree of the same repository has files of its own, even if it lies inside this one.
			if inRepository = inRepository || w.git.Own != ""; w.git.Own != w.git.Common {
				return nearest
			}
		}
		if dir == filepath.Dir(dir) {
			return nearest
		}
	}
}

// forgetConversations deletes the files of those that ended long ago, with no hook to say so.
func forgetConversations(state string) {
	entries, _ := os.ReadDir(filepath.Join(state, conversationsFolder))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(state, conversationsFolder, entry.Name())) // It is tried again the next time.
		}
	}
}
