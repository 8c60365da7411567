package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// Session is one conversation with an agent in one worktree, opened to be added to. It is not safe for concurrent use.
type Session struct {
	// Dir is its saved run.
	Dir       string
	workspace *Workspace
	agent     string
	// id is the agent's own, which no journal may hold.
	id string

	// store and lock are taken when first needed, and kept until Close.
	store *journal.Store
	lock  *dirlock.Lock
	// keptOut is the list of ignored paths as it was read.
	keptOut []string
	// files are as the latest capture of this process found them.
	files       *worktree.Worktree
	secretFiles []string
	// secretFilesElsewhere are those that its conversation has met in other folders.
	secretFilesElsewhere []string
	// settleLater says that a turn has begun or ended, and that journalling it was left to another process.
	settleLater bool
	// shared is what the worktree's sessions know of each other. It is read when the lock is taken, and saved when that is given up.
	shared activity
}

// Session returns the session that an agent knows by this id. It creates nothing.
func (w *Workspace) Session(agent, id string) *Session {
	plain := strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToLower(r)
		}
		return -1
	}, agent)
	name := fmt.Sprintf("%.20s-%.8s", cmp.Or(plain, "agent"), events.Sum([]byte(agent+"\x00"+id+"\x00"+w.name)))
	return &Session{Dir: filepath.Join(w.Store(), rundir.SessionsFolder, name), workspace: w, agent: agent, id: id}
}

// open finds the session in dir again. Its worktree must still be there.
func open(dir string, host caller.Host) (*Session, error) {
	dir, err := fsutil.Resolve(dir)
	if err != nil {
		return nil, err
	}
	root := rundir.WorkspaceAround(dir)
	if root == "" {
		return nil, fmt.Errorf("the worktree of the session %s is gone; if it has moved, run this command there", filepath.Base(dir))
	}
	w, err := At(root, host)
	if err != nil {
		return nil, err
	}
	// The session's own path says which store it is in, whatever the environment does.
	store := filepath.Dir(filepath.Dir(dir))
	w.state, w.identity = filepath.Dir(filepath.Dir(store)), identity{id: filepath.Base(store), name: filepath.Base(rundir.WorktreeOf(dir))}
	name, _, _ := strings.Cut(filepath.Base(dir), "-")
	return &Session{Dir: dir, workspace: w, agent: name}, nil
}

// Close releases the worktree and the store.
func (s *Session) Close() error {
	err := errors.Join(s.unlockWorktree(), s.closeFiles())
	if s.store != nil {
		err, s.store = errors.Join(err, s.store.Close()), nil
	}
	return err
}

// lockWorktree keeps other hooks in this worktree from capturing, and from beginning or ending a turn.
func (s *Session) lockWorktree(ctx context.Context) (err error) {
	if s.lock == nil {
		if s.lock, err = dirlock.Await(ctx, s.workspace.folder()); errors.Is(err, dirlock.ErrBusy) {
			return errors.New("another hook has been capturing this worktree for too long")
		}
		s.shared = s.workspace.activity()
	}
	return err
}

func (s *Session) unlockWorktree() error {
	if s.lock == nil {
		return nil
	}
	err := errors.Join(s.workspace.saveActivity(s.shared), s.lock.Close())
	s.lock = nil
	return err
}

// openStore opens the repository's store, and keeps a compaction from dropping anything until Close.
func (s *Session) openStore() (err error) {
	if s.store == nil {
		if s.store, err = journal.OpenStore(s.workspace.Store()); err != nil {
			return err
		}
	}
	return s.store.Hold()
}

// prepareFolder creates the session's folder, which says in which worktree it takes place.
func (s *Session) prepareFolder() error {
	if err := os.MkdirAll(filepath.Join(s.Dir, turnlog.Folder), 0o700); err != nil || rundir.WorktreeOf(s.Dir) != "" {
		return err
	}
	return sealed.SaveDurably(filepath.Join(s.Dir, rundir.WorktreeFile), s.workspace.name)
}

// nextTurn is the occurrence of a turn that begins now. The caller holds the worktree's lock.
func (s *Session) nextTurn() (int, error) {
	// A log is deleted only after its turn is journalled, so looking in this order misses none.
	if logs := turnlog.Logs(s.Dir); len(logs) > 0 {
		return logs[len(logs)-1].Turn + 1, nil
	}
	if !journal.IsRun(s.Dir) {
		return 1, nil
	}
	if summary := (Summary{}); sealed.Load(filepath.Join(s.Dir, summaryFile), &summary) && summary.Stamp == stampOf(s.Dir) {
		return summary.Dispatches + 1, nil
	}
	saved, err := journal.Open(s.Dir)
	if err != nil {
		return 0, err
	}
	defer saved.Close()
	next := 1
	for _, event := range saved.Events() {
		if event.Data.Type() == events.TypeDispatchStarted {
			next++
		}
	}
	return next, nil
}
