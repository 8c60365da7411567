package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
	"github.com/autocode/autocode/events"
)

const (
	// idFile is in the Git folder that a repository's worktrees share, and nameFile in each worktree's own.
	// There they outlive `git clean`, and move with the repository.
	idFile   = "autocode-id"
	nameFile = "autocode-worktree"
	// placesFolder, in the state folder, remembers the ids of each recorded folder, for when it has no Git folder to hold them.
	placesFolder = "places"
)

// identity ties a folder to its history.
type identity struct {
	// id names the repository's store, and name the worktree's folder in it. Each is empty until there is one.
	id, name string
	// copied says that the Git folder's ids are those of the repository from which it was copied, and inherited that this was recorded.
	copied, inherited bool
	// guest says that this is a copy of a linked worktree. The Git folder is still the original's, and holds that one's name.
	guest bool
}

// A place is what placesFolder remembers.
type place struct {
	ID, Name string
	HadGit   bool
	// Deleted says that a call has reported its end, and the folder was no longer there.
	Deleted bool `json:",omitzero"`
}

func readID(path string) string {
	id := strings.TrimSpace(string(fsutil.ReadSmall(path)))
	if len(id) > 64 || strings.Trim(id, "-0123456789abcdefghijklmnopqrstuvwxyz") != "" {
		return ""
	}
	return id
}

// identify finds the folder's ids. It writes nothing.
func (w *Workspace) identify() {
	if w.git.Own != "" {
		w.id, w.name = readID(filepath.Join(w.git.Common, idFile)), readID(filepath.Join(w.git.Own, nameFile))
	}
	switch {
	case w.id == "" && w.git.Own == w.git.Common:
		w.id, w.name = w.recall()
	case w.id == "":
		w.name = ""
	case w.name != "" && w.rootOf(w.name) == w.Root:
	case w.isGuest():
		w.name, w.guest = w.guestName(), true
	default:
		if w.name == "" {
			w.name = w.oldName()
		}
		if (w.name == "" || w.rootOf(w.name) != w.Root) && w.isCopy() {
			w.identity = identity{copied: true, inherited: fsutil.Exists(filepath.Join(w.Store(), enabledFile))}
		}
	}
}

// isGuest reports whether the Git folder belongs to another worktree that is still there, or did so when this one was first recorded.
func (w *Workspace) isGuest() bool {
	if w.name == "" || w.git.Own == filepath.Join(w.Root, ".git") {
		return false
	}
	other := w.rootOf(w.name)
	same := fsutil.Inside(other, w.Root) && fsutil.Inside(w.Root, other)
	return w.rootOf(w.guestName()) != "" || other != "" && !same && gitdir.Of(other).Own == w.git.Own
}

// guestName comes from the folder itself, since a guest has nowhere to store a name.
func (w *Workspace) guestName() string {
	_, byFolder := w.placeFiles()
	return "w" + events.Sum([]byte(filepath.Base(byFolder))).Short()
}

// placeFiles returns the file that knows the folder by its path, and the one that knows it wherever it moves on its disk.
func (w *Workspace) placeFiles() (byPath, byFolder string) {
	file := func(key string) string {
		return filepath.Join(w.state, placesFolder, events.Sum([]byte(key)).String()[:32])
	}
	inode, born := fsutil.Birth(w.Root)
	if born == 0 { // An inode is used again, so by itself it says too little.
		return file(w.Root), file(fmt.Sprint(inode, " ", w.Root))
	}
	return file(w.Root), file(fmt.Sprint(inode, " ", born))
}

// recall finds the ids of a folder that has no Git folder, or a new one. A new folder in the place of an old one gets
// its ids only if neither had Git, as after a restore from a backup, or if an agent's call deleted the whole repository.
// An agent may not outlive that to report it, so an empty folder needs only an unfinished call.
func (w *Workspace) recall() (id, name string) {
	var known place
	byPath, byFolder := w.placeFiles()
	if sealed.Load(byFolder, &known) {
		return known.ID, known.Name
	}
	if sealed.Load(byPath, &known) {
		w.id, w.name = known.ID, known.Name
		if w.rootOf(w.name) == w.Root && (!known.HadGit && w.git.Own == "" || w.hasRunningCall() && (known.Deleted || isEmpty(w.Root)) && !w.isCopy()) {
			return known.ID, known.Name
		}
		return "", ""
	}
	// Before format 3, a folder without Git was known by its path alone.
	if old := "folder-" + events.Sum([]byte(w.Root)).Short(); fsutil.Exists(filepath.Join(w.state, storesFolder, old)) {
		return old, "0"
	}
	return "", ""
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

// markDeleted notes that the folder which was recorded at root is gone, and reports whether that is news.
func markDeleted(root, state string) bool {
	var known place
	byPath, _ := (&Workspace{Root: root, state: state}).placeFiles()
	if !sealed.Load(byPath, &known) || known.Deleted {
		return false
	}
	known.Deleted = true
	return sealed.SaveDurably(byPath, known) == nil
}

// removedAt returns the worktree that was at root, if it is gone and its repository is still there. Otherwise it returns nil.
func removedAt(root, state string, host caller.Host) *Workspace {
	w := &Workspace{Root: root, host: host, state: state, removed: true}
	var known place
	if byPath, _ := w.placeFiles(); fsutil.Exists(root) || !sealed.Load(byPath, &known) {
		return nil
	}
	if w.id, w.name = known.ID, known.Name; w.rootOf(w.name) != root || !w.isCopy() {
		return nil
	}
	return w
}

// rootOf returns where one of the store's worktrees was last seen.
func (w *Workspace) rootOf(name string) string {
	var root fsutil.Path
	sealed.Load(filepath.Join(w.Store(), rundir.WorktreesFolder, name, rundir.RootFile), &root)
	return string(root)
}

func (w *Workspace) worktreeNames() (names []string) {
	entries, _ := os.ReadDir(filepath.Join(w.Store(), rundir.WorktreesFolder)) // A new store has none.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// oldName finds the worktree's folder in a store from before format 3, where it is named after the inode of the Git folder.
func (w *Workspace) oldName() (found string) {
	inode, _ := fsutil.Birth(w.git.Own)
	main := w.git.Own == w.git.Common
	for _, name := range w.worktreeNames() {
		root := w.rootOf(name)
		switch {
		case strings.Trim(name, "0123456789") != "":
		case name != strconv.FormatUint(inode, 10):
			if main && root == w.Root { // It has moved to another disk, or come back from a backup.
				found = name
			}
		case root != w.Root && fsutil.Exists(root):
		case main || !isNewer(filepath.Join(w.git.Own, "commondir"), filepath.Join(w.Store(), rundir.WorktreesFolder, name, rundir.RootFile)):
			return name // A worktree that was made later than that folder has only been given a used inode.
		}
	}
	return found
}

func isNewer(path, other string) bool {
	one, oneErr := os.Stat(path)
	two, twoErr := os.Stat(other)
	return oneErr == nil && twoErr == nil && one.ModTime().After(two.ModTime())
}

// isCopy reports whether the store belongs to another repository with the same id, which is still where it was.
func (w *Workspace) isCopy() bool {
	return slices.ContainsFunc(w.worktreeNames(), func(name string) bool {
		root := w.rootOf(name)
		other := gitdir.Of(root)
		return root != "" && other.Common != "" && readID(filepath.Join(other.Common, idFile)) == w.id && !fsutil.Inside(other.Common, w.git.Common)
	})
}

// saveIDs makes the ids that are missing, and puts them in the Git folder. Of several processes, the first wins.
func (w *Workspace) saveIDs() error {
	idPath, namePath := filepath.Join(w.git.Common, idFile), filepath.Join(w.git.Own, nameFile)
	if w.name != "" && (w.git.Own == "" || w.guest || readID(idPath) == w.id && readID(namePath) == w.name) {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(w.state, placesFolder), 0o700); err != nil {
		return err
	}
	lock, err := dirlock.Await(context.Background(), filepath.Join(w.state, placesFolder))
	if err != nil {
		return err
	}
	defer lock.Close()
	w.identity = identity{}
	w.identify()
	// A name begins with a letter, so that it is never taken for an inode.
	w.id, w.name = cmp.Or(w.id, events.Sum([]byte(rand.Text())).Short()), cmp.Or(w.name, "w"+events.Sum([]byte(rand.Text())).Short())
	if w.git.Own != "" && !w.guest {
		// The id comes last, since a copy is known as one for as long as it has the old id.
		for _, each := range [][2]string{{namePath, w.name}, {idPath, w.id}} {
			if err == nil && readID(each[0]) != each[1] {
				err = errors.Join(renameio.WriteFile(each[0], []byte(each[1]+"\n"), 0o666, renameio.WithTempDir(w.git.Own)), fsutil.SyncFolder(filepath.Dir(each[0])))
			}
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(w.folder(), 0o700), w.rememberPlace())
}

// rememberPlace tells the worktree's sessions where it is now, and lets it be found without its Git folder.
func (w *Workspace) rememberPlace() (err error) {
	if w.rootOf(w.name) != w.Root {
		err = sealed.SaveDurably(filepath.Join(w.folder(), rundir.RootFile), fsutil.Path(w.Root))
	}
	now := place{ID: w.id, Name: w.name, HadGit: w.git.Own != ""}
	byPath, byFolder := w.placeFiles()
	for _, file := range []string{byFolder, byPath} {
		if known := (place{}); err == nil && (!sealed.Load(file, &known) || known != now) {
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), sealed.SaveDurably(file, now))
		}
	}
	return err
}
