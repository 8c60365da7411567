package session

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
	"github.com/autocode/autocode/events"
)

// The files by which recording is switched: idFile in the repository's Git folder, allFile in the state folder, and the others in a store.
const (
	idFile       = "autocode-id"
	allFile      = "record-all"
	enabledFile  = "enabled"
	disabledFile = "disabled"
	storesFolder = "stores"
)

// Workspace is a working tree of a repository, or a project's folder that has no repository.
type Workspace struct {
	// Root is its top folder.
	Root string
	host caller.Host
	// state is the user's state folder.
	state string
	git   gitdir.Folders
	// id names the repository's store, and is empty until it has one.
	id string
}

// At returns the worktree whose top is root. It creates nothing.
func At(root string, host caller.Host) (*Workspace, error) {
	root, err := fsutil.ExistingFolder(root)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Root: root, host: host}
	if w.state, err = host.StateDir(); err != nil {
		return nil, err
	}
	if w.git = gitdir.Of(root); w.git.Own == "" {
		w.id = "folder-" + events.Sum([]byte(root)).Short()
	} else {
		w.readID()
	}
	return w, nil
}

// readID takes the id from the Git folder, where it outlives `git clean` and moves with the repository.
func (w *Workspace) readID() {
	id := strings.TrimSpace(string(fsutil.ReadSmall(filepath.Join(w.git.Common, idFile))))
	if _, err := hex.DecodeString(id); err == nil && len(id) <= 64 {
		w.id = id
	}
}

// Store is the folder of the repository's store, or "" if it never had one.
func (w *Workspace) Store() string {
	if w.id == "" {
		return ""
	}
	return filepath.Join(w.state, storesFolder, w.id)
}

// name tells this worktree from the repository's others, and from a copy. It stays when the worktree is renamed.
func (w *Workspace) name() string {
	var folder syscall.Stat_t
	if w.git.Own != "" {
		_ = syscall.Stat(w.git.Own, &folder) // The folder was there a moment ago.
	}
	return strconv.FormatUint(folder.Ino, 10)
}

// folder is where the store keeps what it knows of this worktree.
func (w *Workspace) folder() string {
	return filepath.Join(w.Store(), rundir.WorktreesFolder, w.name())
}

// prepare gives the repository a store and this worktree its folder there, if they lack them.
func (w *Workspace) prepare() error {
	if w.id == "" {
		if err := w.createID(); err != nil {
			return fmt.Errorf("give the repository an id: %w", err)
		}
	}
	if err := os.MkdirAll(w.folder(), 0o700); err != nil {
		return err
	}
	return w.rememberRoot()
}

// createID lets the first of several processes win. A file that is there and holds no id is replaced.
func (w *Workspace) createID() error {
	path, id := filepath.Join(w.git.Common, idFile), events.Sum([]byte(rand.Text())).Short()
	draft := path + "-" + id
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(id+"\n"), 0o666); err != nil {
		return err
	}
	_ = os.Link(draft, path) // Reading the file shows whether this one or another was first.
	if w.readID(); w.id != "" {
		return nil
	}
	w.id = id
	return os.Rename(draft, path)
}

// rememberRoot tells the worktree's sessions where it is now.
func (w *Workspace) rememberRoot() error {
	path := filepath.Join(w.folder(), rundir.RootFile)
	if known := []byte(nil); sealed.Load(path, &known) && string(known) == w.Root {
		return nil
	}
	return sealed.Save(path, []byte(w.Root))
}

// Enabled reports whether sessions in this worktree are recorded.
func (w *Workspace) Enabled() bool {
	has := func(file string) bool { return w.id != "" && fsutil.Exists(filepath.Join(w.Store(), file)) }
	everyRepository := w.git.Own != "" && !rundir.NoProject(w.Root, w.host.Getenv("HOME")) && fsutil.Exists(filepath.Join(w.state, allFile))
	return has(enabledFile) || everyRepository && !has(disabledFile)
}

// Sessions lists the folders of the repository's sessions, in all its worktrees.
func (w *Workspace) Sessions() (dirs []string) {
	if w.id == "" {
		return nil
	}
	_ = w.rememberRoot() // Without its folder, this worktree has had no session.
	parent := filepath.Join(w.Store(), rundir.SessionsFolder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

// Holds reports whether the session in dir took place in this worktree.
func (w *Workspace) Holds(dir string) bool { return w.id != "" && rundir.WorktreeOf(dir) == w.folder() }

// settings returns the user's and the project's configuration.
func (w *Workspace) settings() (config.Sessions, error) {
	return config.LoadSessions(w.host.Getenv, w.Root)
}
