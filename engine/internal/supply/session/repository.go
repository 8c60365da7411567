package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
	"github.com/autocode/autocode/engine/internal/tree/safety"
)

// The files by which recording is switched: allFile in the state folder, and the others in a store.
const (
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
	identity
	// removed says that the folder is gone, and only its open turns remain to be ended.
	removed bool
}

// At returns the worktree whose top is root. It creates nothing.
func At(root string, host caller.Host) (*Workspace, error) {
	root, err := fsutil.ExistingFolder(root)
	if err != nil {
		return nil, err
	}
	state, err := host.StateDir()
	if err != nil {
		return nil, err
	}
	return at(root, state, host), nil
}

// at is [At] for a folder that is known to exist, and whose path has no link.
func at(root, state string, host caller.Host) *Workspace {
	w := &Workspace{Root: root, host: host, state: state, git: gitdir.Of(root)}
	w.identify()
	return w
}

// Store is the folder of the repository's store, or "" if it never had one.
func (w *Workspace) Store() string {
	if w.id == "" {
		return ""
	}
	return filepath.Join(w.state, storesFolder, w.id)
}

// folder is where the store keeps what it knows of this worktree.
func (w *Workspace) folder() string {
	return filepath.Join(w.Store(), rundir.WorktreesFolder, w.name)
}

// prepare gives the repository a store and this worktree its folder there, if they lack them.
func (w *Workspace) prepare() error {
	if w.removed {
		return nil
	}
	if err := w.saveIDs(); err != nil {
		return fmt.Errorf("give the repository an id: %w", err)
	}
	if err := os.MkdirAll(w.folder(), 0o700); err != nil {
		return err
	}
	if w.inherited {
		if err := os.WriteFile(filepath.Join(w.Store(), enabledFile), nil, 0o600); err != nil {
			return err
		}
	}
	return w.rememberPlace()
}

// Enabled reports whether sessions in this worktree are recorded.
func (w *Workspace) Enabled() bool {
	has := func(file string) bool { return w.id != "" && fsutil.Exists(filepath.Join(w.Store(), file)) }
	everyRepository := (w.git.Own != "" || w.id != "") && !rundir.NoProject(w.Root, w.host.Getenv("HOME")) && fsutil.Exists(filepath.Join(w.state, allFile))
	return w.inherited || has(enabledFile) || everyRepository && !has(disabledFile)
}

// Sessions lists the folders of the repository's sessions, in all its worktrees.
func (w *Workspace) Sessions() (dirs []string) {
	if w.id == "" {
		return nil
	}
	if w.name != "" && fsutil.Exists(w.folder()) {
		_ = w.rememberPlace() // A store that cannot be written can still be read.
	}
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
func (w *Workspace) Holds(dir string) bool {
	return w.name != "" && rundir.WorktreeOf(dir) == w.folder()
}

// settings returns the user's and the project's configuration.
func (w *Workspace) settings() (config.Sessions, error) {
	return config.LoadSessions(w.host.Getenv, w.Root)
}

// Owns reports whether the session in dir is this repository's, and not that of a copy which shares its store since an earlier release.
func (w *Workspace) Owns(dir string) bool {
	other := gitdir.Of(cmp.Or(rundir.WorkspaceAround(dir), w.Root))
	return w.Holds(dir) || other.Common == "" || w.git.Common == "" || fsutil.Inside(other.Common, w.git.Common)
}

// checkReadable returns advice if Git will not read the repository, so that nothing could be recorded in it.
func (w *Workspace) checkReadable(ctx context.Context) error {
	if w.git.Own == "" {
		return nil
	}
	_, err := git.ObjectFormat(ctx, w.Root)
	return git.ExplainDistrust(w.Root, err)
}

// keptFolder, in a worktree's folder, holds its safety copies.
const keptFolder = "kept"

// Keeper has the worktree's safety copies and permissions.
func (w *Workspace) Keeper() safety.Keeper {
	return safety.Keeper{Root: w.Root, Dir: filepath.Join(w.folder(), keptFolder)}
}

// KeeperOf prepares the keeper of a workspace, whether or not its sessions are recorded, and returns it with its settings.
func KeeperOf(root string, host caller.Host) (safety.Keeper, safety.Options, error) {
	w, err := At(root, host)
	if err != nil {
		return safety.Keeper{}, safety.Options{}, err
	}
	settings, err := w.settings()
	if err == nil {
		err = w.prepare()
	}
	return w.Keeper(), keepOptions(settings), err
}

func keepOptions(settings config.Sessions) safety.Options {
	return safety.Options{Off: !settings.KeepIgnored, Keep: settings.Keep}
}
