package catalog

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/credit"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
)

// indexFile, in a store, is a cache of its [index].
const indexFile = "summary-index"

// An index says which sessions and imports may have to do with a commit or a path, without opening any.
type index []indexed

type indexed struct {
	Name     string
	Imported bool
	// Written is when a session's turns last changed. It is zero if they may change unnoticed.
	Written int64
	// Marks holds the low four bytes of each mark. Unread says that there are none because it is damaged.
	Marks  []byte
	Unread bool

	dir string
}

func commitMark(id string) credit.Mark   { return credit.MarkOf("commit", id) }
func targetMark(name string) credit.Mark { return credit.MarkOf("target", name) }

// Index brings the caches up to date by which later commands pass over the sessions and imports that they do not need.
func (c Catalog) Index(ctx context.Context) { c.index(ctx) }

// index brings the store's index up to date. For a session that has not changed, that costs one look at a folder.
func (c Catalog) index(ctx context.Context) (all index) {
	if c.recorded == nil || c.recorded.Store() == "" {
		return nil
	}
	var cached index
	path := filepath.Join(c.recorded.Store(), indexFile)
	sealed.LoadCache(path, &cached)
	known := make(map[string]*indexed, len(cached))
	for n := range cached {
		known[cached[n].Name] = &cached[n]
	}
	var stale []int
	for kind, dirs := range [][]string{c.recorded.Sessions(), c.imports()} {
		for _, dir := range dirs {
			now := indexed{Name: filepath.Base(dir), Imported: kind == 1, dir: dir}
			now.Written = now.lastWritten()
			if was := known[now.Name]; was != nil && was.Written == now.Written && was.Written != 0 && was.Imported == now.Imported {
				now.Marks = was.Marks
			} else {
				stale = append(stale, len(all))
			}
			all = append(all, now)
		}
	}
	reader := c.newEditReader(ctx)
	defer reader.close()
	onEveryCore(len(stale), func(n int) { c.reindex(ctx, reader, &all[stale[n]]) })
	if ctx.Err() == nil && (len(all) != len(cached) || slices.ContainsFunc(stale, func(n int) bool { return all[n].Written != 0 })) {
		_ = sealed.SaveCache(path, all) // A store that cannot be written is only slower to read.
	}
	return all
}

func (i indexed) lastWritten() int64 {
	part := turnlog.Folder
	if i.Imported {
		part = history.ManifestName
	}
	info, err := os.Stat(i.dir + string(filepath.Separator) + part)
	// A change within the same tick of the file system's clock would leave the time as it is.
	if err != nil || !i.Imported && time.Since(info.ModTime()).Abs() < 2*time.Second {
		return 0
	}
	return info.ModTime().UnixNano()
}

func (i indexed) entry() Entry {
	return Entry{Name: i.Name, Dir: i.dir, session: !i.Imported, imported: i.Imported}
}

func (c Catalog) reindex(ctx context.Context, reader *editReader, i *indexed) {
	if len(turnlog.Logs(i.dir)) > 0 { // A log grows with no change to its folder.
		i.Written = 0
	}
	turns, err := c.turnsOf(ctx, i.entry())
	var made edits
	if err == nil {
		made, err = reader.of(ctx, i.dir, turns)
	}
	if err != nil {
		i.Written, i.Unread = 0, true
		return
	}
	var marks []credit.Mark
	for _, turn := range turns {
		for _, commit := range turn.Notes.Commits {
			marks = append(marks, commitMark(commit.ID))
		}
		if turn.TakesBack() {
			marks = append(marks, targetMark(history.TargetOf(turn.Notes.Operation).Run))
		}
	}
	for _, call := range made {
		for _, edit := range call {
			marks = append(marks, edit.Marks()...)
		}
	}
	slices.Sort(marks)
	for _, mark := range slices.Compact(marks) {
		i.Marks = binary.LittleEndian.AppendUint32(i.Marks, uint32(mark))
	}
}

// A markSet holds marks as an index does.
type markSet map[uint32]bool

func (s markSet) add(mark credit.Mark) { s[uint32(mark)] = true }

// with returns those that have one of some marks, or that could not be read.
func (all index) with(wanted markSet) (entries []Entry) {
	var likely [1 << 16]bool // Asking this first is many times faster than asking the map.
	for mark := range wanted {
		likely[mark>>16] = true
	}
	for _, each := range all {
		found := each.Unread
		for rest := each.Marks; len(rest) >= 4 && !found; rest = rest[4:] {
			mark := binary.LittleEndian.Uint32(rest)
			found = likely[mark>>16] && wanted[mark]
		}
		if found {
			entries = append(entries, each.entry())
		}
	}
	return entries
}
