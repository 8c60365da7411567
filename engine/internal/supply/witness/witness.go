package witness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/supply/turnlog/owner"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

// Sight is what one capture leaves for the next.
type Sight struct {
	Tree events.Digest
	// At is when the capture began.
	At  time.Time    `json:",omitzero"`
	Git gitdir.State `json:",omitzero"`
}

// Witness looks at one worktree.
type Witness struct {
	Root  string
	Store source.Payloads
	// Running are the calls that may have written since the last capture. With none, there is nothing to tell apart.
	Running []turnlog.Call
	// Edited is the call of a file tool that has just ended, if one has.
	Edited agent.Call
}

// Look completes the evidence of a capture that has just been taken, and began at a time. It returns what the next one needs.
func (w Witness) Look(ctx context.Context, last Sight, began time.Time, evidence *turnlog.Evidence) (Sight, error) {
	now := Sight{Tree: evidence.Tree, At: began, Git: git.StateOf(ctx, w.Root)}
	evidence.Checkout = now.Git.Checkout
	if len(w.Running) == 0 || last.Tree.IsZero() || last.Tree == now.Tree {
		return now, nil
	}
	changes, err := source.Diff(w.Store, last.Tree, now.Tree)
	if err != nil {
		return now, err
	}
	evidence.Since, evidence.Writes = last.Tree, w.writes(changes, last.At)
	tree := last.Tree
	// A capture of an earlier release has no time, and noted nothing of Git.
	if !last.At.IsZero() && (now.Git.Head != "" || last.Git.Head != "") {
		byGit, err := git.Interval{Dir: w.Root, Store: w.Store, Changes: changes, Tree: now.Tree, Was: last.Git, Now: now.Git, Commands: w.gitCommands()}.Alone(ctx)
		if err == nil && len(byGit) > 0 {
			tree, err = source.Graft(w.Store, tree, byGit)
			evidence.ByGit = tree
		}
		if err != nil {
			return now, err
		}
	}
	evidence.Found, err = w.found(tree, changes)
	return now, err
}

func (w Witness) gitCommands() (commands []shell.Command) {
	for _, call := range w.Running {
		if call.Entry.Tool != "" || !strings.Contains(call.Entry.Command, "git") {
			continue
		}
		for _, command := range shell.Commands(call.Entry.Command) {
			if len(command.Git()) > 0 {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// writes dates each change by the file's change time, which no program can set. A deletion is no later than the last change of its folder.
func (w Witness) writes(changes []source.Change, since time.Time) (writes []turnlog.Write) {
	runsMove := slices.ContainsFunc(w.Running, func(call turnlog.Call) bool {
		return slices.ContainsFunc(shell.Commands(call.Entry.Command), func(command shell.Command) bool { return command.Program() == "mv" })
	})
	deletes := slices.ContainsFunc(changes, func(change source.Change) bool { return change.Old.IsFile() && !change.New.IsFile() })
	for _, change := range changes {
		var st unix.Stat_t
		path := change.Path
		for unix.Lstat(filepath.Join(w.Root, path), &st) != nil && path != "" {
			path, _ = source.Split(path)
		}
		write := turnlog.Write{Path: fsutil.Path(change.Path)}
		// A file keeps its times when its folder is moved, and then they say nothing of this change.
		if changed := time.Unix(st.Ctim.Unix()); changed.After(since.Add(-owner.FileClockLag)) && !changed.After(time.Now()) {
			write.At = changed.UTC()
		}
		if change.Old.Kind == 0 && change.New.IsFile() && path == change.Path {
			_, born := fsutil.Birth(filepath.Join(w.Root, path))
			existed := born != 0 && born < since.Add(-owner.FileClockLag).UnixNano() && st.Nlink == 1 && change.New.Kind != events.Symlink
			if time.Unix(st.Mtim.Unix()).Before(since) {
				// A file from another disk is made anew with its old time, but so is one that is unpacked.
				write.Older = existed || runsMove || born == 0
			} else {
				// It was edited too, so its content cannot tell whether it is a captured file that was renamed.
				write.Older = existed && !deletes
			}
		}
		writes = append(writes, write)
	}
	return writes
}

// WrittenSince reports whether any of the changes between two trees, of which the second is on disk, can have been made after a time.
func (w Witness) WrittenSince(from, to events.Digest, since time.Time) (bool, error) {
	changes, err := source.Diff(w.Store, from, to)
	return slices.ContainsFunc(w.writes(changes, since), func(write turnlog.Write) bool { return !write.At.IsZero() }), err
}

// found returns a tree with the edited file as its tool found it, or zero if the tree has that already.
func (w Witness) found(tree events.Digest, changes []source.Change) (events.Digest, error) {
	if w.Edited.Found == nil || len(w.Edited.Paths) != 1 {
		return events.Digest{}, nil
	}
	edited, _ := fsutil.Resolve(w.Edited.Paths[0])
	at := slices.IndexFunc(changes, func(change source.Change) bool { return filepath.Join(w.Root, change.Path) == edited })
	if at < 0 || changes[at].New.Kind != events.File && changes[at].New.Kind != events.Executable {
		return events.Digest{}, nil
	}
	change, found := changes[at], *w.Edited.Found
	before, err := source.Lookup(w.Store, tree, change.Path)
	var old []byte
	if err == nil && before.IsFile() {
		old, err = w.Store.Read(before.Ref)
	}
	if err != nil {
		return events.Digest{}, err
	}
	// The tool reports text, with its line ends made plain, so a file that is not plain text cannot be compared.
	plain := func(content string) string { return strings.ReplaceAll(text.Decode(content), "\r\n", "\n") }
	if found == "" || !utf8.Valid(old) || plain(string(old)) == plain(found) {
		return events.Digest{}, nil
	}
	if bytes.Contains(old, []byte("\r\n")) {
		found = strings.ReplaceAll(plain(found), "\n", "\r\n")
	}
	change.New.Kind = cmp.Or(before.Kind, change.New.Kind)
	if change.New.Ref, err = w.Store.PutVersion([]byte(found), before.Ref); err != nil {
		return events.Digest{}, err
	}
	return source.Graft(w.Store, tree, []source.Change{change})
}

// MayDestroy reports whether a call that is about to run is one before which even large ignored files are copied.
func MayDestroy(call turnlog.Call, omitted []source.Omitted) bool {
	destroys := func(command shell.Command) bool {
		return slices.Contains([]string{"rm", "mv", "find", "rsync"}, command.Program()) || slices.Contains(command.Args, "clean") || slices.Contains(command.Git(), "stash")
	}
	return call.Entry.Tool == "" && slices.ContainsFunc(shell.Commands(call.Entry.Command), destroys) ||
		slices.ContainsFunc(omitted, func(each source.Omitted) bool { return slices.Contains(call.Paths, each.Path) })
}

// Keep brings the safety copies and the remembered permissions up to date with a capture, and returns the changes to ignored paths.
func Keep(ctx context.Context, keeper safety.Keeper, files *worktree.Worktree, store source.Payloads, tree events.Digest, options safety.Options) ([]safety.Change, error) {
	if err := os.MkdirAll(keeper.Dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := dirlock.Await(ctx, keeper.Dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	changes, err := keeper.Update(files.Omitted(), options)
	return changes, errors.Join(err, keeper.NotePermissions(store, tree, files.UnusualPermissions()))
}
