package rundir

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/events"
)

// bookmarksFile, in a session's folder, has a [Bookmark] on each line. It holds the agent's own ids, and never leaves this machine.
const bookmarksFile = "bookmarks"

// Bookmark says where one of a session's turns began in the agent's own conversation.
type Bookmark struct {
	Dispatch events.DispatchID `json:"dispatch"`
	agent.Bookmark
}

// AddBookmark notes the place of the turn with this occurrence.
func AddBookmark(session string, turn int, place agent.Bookmark) error {
	line, err := sealed.Encode(Bookmark{events.Dispatch{Stage: events.StageTurn, Occurrence: turn}.ID(), place})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(session, bookmarksFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// Bookmarks returns those of a session that can be read, oldest first.
func Bookmarks(session string) (marks []Bookmark) {
	data, _ := fsutil.ReadRegular(filepath.Join(session, bookmarksFile), events.MaxDocument) // A session of format 2 has none.
	for line := range bytes.Lines(data) {
		if mark := (Bookmark{}); sealed.Decode(line, &mark) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// rewoundFile, in a session's folder, remembers the turn before which the agent's new conversation with this id ends.
func rewoundFile(id string) string { return "rewound-" + events.Sum([]byte(id)).Short() }

// NoteRewound says that the conversation id holds the session's turns before one.
func NoteRewound(session, id string, before events.DispatchID) error {
	return sealed.Save(filepath.Join(session, rewoundFile(id)), before)
}

// RewoundFrom returns what [NoteRewound] was told of the conversation id, in the same store as a session. The folder is empty if nothing.
func RewoundFrom(session, id string) (original string, before events.DispatchID) {
	sessions := filepath.Dir(session)
	found, _ := fs.Glob(os.DirFS(sessions), "*/"+rewoundFile(id)) // The pattern is sound.
	if len(found) == 0 || !sealed.Load(filepath.Join(sessions, found[0]), &before) {
		return "", ""
	}
	return filepath.Join(sessions, filepath.Dir(found[0])), before
}

// SessionsBeside returns the folders of all other sessions on this machine, in any repository.
func SessionsBeside(session string) (dirs []string) {
	stores := filepath.Join(session, "..", "..", "..")
	found, _ := fs.Glob(os.DirFS(stores), "*/"+SessionsFolder+"/*") // The pattern is sound.
	for _, dir := range found {
		if filepath.Base(dir) != filepath.Base(session) {
			dirs = append(dirs, filepath.Join(stores, dir))
		}
	}
	return dirs
}

// shownIDsFile, in a repository's store, lists the agents' ids that commands have lately printed. An agent may
// run such a command, or come upon its original's id in a rewound conversation, so every session masks them.
const shownIDsFile = "shown-ids"

// ShownIDs returns the ids that [AddShownIDs] has kept in a store.
func ShownIDs(store string) (ids []string) {
	sealed.Load(filepath.Join(store, shownIDsFile), &ids)
	return ids
}

// AddShownIDs keeps ids in the store of the session in dir, and forgets the oldest.
func AddShownIDs(session string, ids ...string) error {
	const most = 64
	store := filepath.Join(session, "..", "..")
	all := slices.DeleteFunc(ShownIDs(store), func(id string) bool { return slices.Contains(ids, id) })
	all = append(all, ids...)
	return sealed.Save(filepath.Join(store, shownIDsFile), all[max(len(all)-most, 0):])
}
