package rundir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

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
