package turnlog

import (
	"bufio"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/events"
)

// Folder is in a run's folder. It holds the logs of the turns and dispatches that are not yet in its journal.
const Folder = "turns"

const (
	openSuffix   = ".open"
	closedSuffix = ".closed"
)

// Log is the file of one turn's notes.
type Log struct {
	// Turn is the turn's occurrence.
	Turn int
	// Closed says that the turn is over: its end was reported, or a later turn has begun.
	Closed bool
	path   string
}

// Logs lists the logs of the session in dir, oldest first.
func Logs(dir string) (logs []Log) {
	entries, _ := os.ReadDir(filepath.Join(dir, Folder)) // A session that has no such folder has no log.
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		turn, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), suffix))
		if err == nil && (suffix == openSuffix || suffix == closedSuffix) {
			logs = append(logs, Log{Turn: turn, Closed: suffix == closedSuffix, path: filepath.Join(dir, Folder, entry.Name())})
		}
	}
	slices.SortFunc(logs, func(a, b Log) int { return a.Turn - b.Turn })
	for n := range len(logs) - 1 {
		logs[n].Closed = true
	}
	return logs
}

// Current returns the log of the turn that is under way, if one is.
func Current(dir string) (Log, bool) {
	logs := Logs(dir)
	if len(logs) == 0 || logs[len(logs)-1].Closed {
		return Log{}, false
	}
	return logs[len(logs)-1], true
}

// Begin creates the log of a turn, with its first note.
func Begin(dir string, turn int, first Note) (Log, error) {
	log := Log{Turn: turn, path: filepath.Join(dir, Folder, strconv.Itoa(turn)+openSuffix)}
	return log, errors.Join(os.MkdirAll(filepath.Dir(log.path), 0o700), log.write(first, os.O_CREATE|os.O_TRUNC))
}

// Append adds a note. Any number of processes may, at once.
func (l Log) Append(note Note) error { return l.write(note, 0) }

func (l Log) write(note Note, flag int) error {
	line, err := sealed.Encode(note)
	if err != nil {
		return err
	}
	file, err := fsutil.OpenRegular(l.path, os.O_WRONLY|os.O_APPEND|flag)
	if err != nil {
		return err
	}
	// The first line end keeps this note apart from one that a kill or a full disk has torn.
	_, err = file.Write(append([]byte{'\n'}, line...))
	return errors.Join(err, file.Close())
}

// Close adds the note that ends the turn.
func (l Log) Close(last Note) error {
	return errors.Join(l.Append(last), os.Rename(l.path, strings.TrimSuffix(l.path, openSuffix)+closedSuffix))
}

// Stat describes the log's file.
func (l Log) Stat() (fs.FileInfo, error) { return os.Stat(l.path) }

// Notes yields the notes in order. One that is torn or damaged costs only itself.
func (l Log) Notes() iter.Seq[Note] {
	return func(yield func(Note) bool) {
		file, err := fsutil.OpenRegular(l.path, os.O_RDONLY)
		if err != nil { // The turn may have ended since it was listed.
			if file, err = fsutil.OpenRegular(strings.TrimSuffix(l.path, openSuffix)+closedSuffix, os.O_RDONLY); err != nil {
				return
			}
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, events.MaxOutputLine)
		for lines.Scan() {
			var note Note
			if len(lines.Bytes()) > 0 && sealed.Decode(lines.Bytes(), &note) && !yield(note) {
				return
			}
		}
	}
}

// First returns the note with which the turn began, which is zero if that is lost.
func (l Log) First() Note {
	for note := range l.Notes() {
		return note
	}
	return Note{}
}

// Turn is a log as it was read.
type Turn struct {
	Log
	Notes []Note
}

// Read returns the turns of the session in dir that are not yet in its journal, and perhaps some that are.
// Read them before the journal and the store, so that neither can lack anything that they need.
func Read(dir string) (turns []Turn) {
	for _, log := range Logs(dir) {
		turns = append(turns, Turn{log, slices.Collect(log.Notes())})
	}
	return turns
}

// Start returns the turn's prompt, and the first tree that was captured in it. Either may be zero.
func (t Turn) Start() (prompt string, tree events.Digest) {
	for _, note := range t.Notes {
		if note.Kind == Prompt {
			prompt = note.Text
		}
		if tree.IsZero() {
			tree = note.Tree
		}
	}
	return prompt, tree
}

// OfTask reports whether the log is that of a task's dispatch. The run's own process ends that, and no [Supplier] does.
func (t Turn) OfTask() bool { return len(t.Notes) > 0 && t.Notes[0].Kind == Dispatch }

// Drop deletes the logs of the first count dispatches, which the journal now holds.
func Drop(dir string, count int) {
	for _, log := range Logs(dir) {
		if log.Turn <= count {
			_ = os.Remove(log.path) // One that stays is merely never asked for again.
		}
	}
}

// IsNew reports whether the log has nothing after its first note.
func (l Log) IsNew() bool {
	count := 0
	for range l.Notes() {
		if count++; count > 1 {
			return false
		}
	}
	return true
}

// Sync puts the log on the disk.
func (l Log) Sync() error {
	file, err := fsutil.OpenRegular(l.path, os.O_WRONLY)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close(), fsutil.SyncFolder(filepath.Dir(l.path)))
}
