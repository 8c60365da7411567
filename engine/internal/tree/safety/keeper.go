package safety

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

const (
	// watchedFile remembers a [watched], and copiesFolder holds each copy under its digest.
	watchedFile  = "watched"
	copiesFolder = "copies"
)

// Keeper keeps what belongs to the worktree at Root in the folder Dir.
type Keeper struct{ Root, Dir string }

// Change is an ignored path that has gone, or a file among them that was overwritten.
type Change struct {
	// Path ends in a slash for a folder. For files that are only counted it is a pattern, such as *.o.
	Path    fsutil.Path `json:"path"`
	Deleted bool        `json:"deleted,omitzero"`
	// Built says that it looks like the output of a build.
	Built bool `json:"built,omitzero"`
	// Old is the copy of what was there, if there is one. Stale says that the file had changed since that copy.
	Old   events.Ref  `json:"old,omitzero"`
	Stale bool        `json:"stale,omitzero"`
	Mode  fs.FileMode `json:"mode,omitzero"`
	// New is what AutoCode itself wrote there.
	New events.Ref `json:"new,omitzero"`
	// Written is the latest time at which the change can have been made, or zero if that is not known.
	Written time.Time `json:"written,omitzero"`
}

// watched is what the last update found.
type watched struct {
	Files []file
	// Others counts the files that are not watched one by one, by their ending.
	Others map[string]int
}

type file struct {
	Path    fsutil.Path
	Version version `json:",omitzero"`
	// Copy is of the version Copied.
	Copy   events.Ref `json:",omitzero"`
	Copied version    `json:",omitzero"`
}

// A version tells one state of a regular file from the next.
type version struct {
	Size, Modified, Changed int64
	Mode                    fs.FileMode
}

// Options say what an update copies.
type Options struct {
	// Off makes no copies. What goes is still reported.
	Off bool
	// Keep has globs of more files to copy.
	Keep []string
	// Large also copies the larger files that have changed. Doing so at every call would be slow.
	Large bool
}

// Update copies what has changed among the paths that a capture omitted, and returns the changes since the last update.
// The caller keeps other writers away.
func (k Keeper) Update(omitted []source.Omitted, options Options) (changes []Change, err error) {
	keep, err := ignore.Compile(options.Keep)
	if err != nil {
		return nil, fmt.Errorf("keep: %w", err)
	}
	var was, now watched
	sealed.Load(filepath.Join(k.Dir, watchedFile), &was)
	earlier := map[fsutil.Path]file{}
	for _, each := range was.Files {
		earlier[each.Path] = each
	}
	chosen, others := choose(k.Root, omitted, keep)
	room, copied := int64(maxCurrent), false
	for _, each := range chosen {
		old, known := earlier[fsutil.Path(each.Path)]
		delete(earlier, old.Path)
		next := file{Path: fsutil.Path(each.Path), Version: k.versionOf(each.Path), Copy: old.Copy, Copied: old.Copied}
		size, program := next.Version.Size, next.Version.Mode&0o100 != 0 && next.Version.Size > smallFile && !each.wanted
		if options.Off || each.Excluded || program || next.Version == (version{}) || size > min(maxCopy, room) {
			next.Copy, next.Copied = events.Ref{}, version{}
		} else if room -= size; (size <= smallFile || options.Large) && (next.Copied != next.Version || options.Large && !k.Has(next.Copy)) {
			err, copied = errors.Join(err, k.copy(&next)), true
		}
		rewritten := old.Version.Size != size || old.Version.Modified != next.Version.Modified
		if next.Copied == next.Version && old.Copied == old.Version && !old.Copy.IsZero() && !next.Copy.IsZero() {
			rewritten = old.Copy != next.Copy
		}
		if known && rewritten && !program && !strings.HasSuffix(each.Path, LogSuffix) {
			change := old.change()
			if written := time.Unix(0, next.Version.Changed); !written.After(time.Now()) {
				change.Written = written.UTC()
			}
			changes = append(changes, change)
		}
		now.Files = append(now.Files, next)
	}
	for _, old := range was.Files {
		// A log that goes by itself has been written into its database.
		database, isLog := strings.CutSuffix(string(old.Path), LogSuffix)
		if _, left := earlier[old.Path]; !left || isLog && (old.Version.Size == 0 || fsutil.Exists(filepath.Join(k.Root, database))) {
			continue
		}
		if !fsutil.Exists(filepath.Join(k.Root, string(old.Path))) {
			change := old.change()
			change.Deleted, change.Built = true, isBuilt(string(old.Path)) && old.Copy.IsZero()
			changes = append(changes, change)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(was.Others)) {
		if others[kind] < was.Others[kind] {
			changes = append(changes, Change{Path: fsutil.Path("*" + kind), Deleted: true, Built: isBuilt("a.a" + kind)})
		}
	}
	if now.Others = others; !slices.Equal(was.Files, now.Files) || !maps.Equal(was.Others, now.Others) {
		err = errors.Join(err, os.MkdirAll(k.Dir, 0o700), sealed.Save(filepath.Join(k.Dir, watchedFile), now))
	}
	if copied {
		k.evict(now.Files)
	}
	return changes, err
}

func (f file) change() Change {
	return Change{Path: f.Path, Old: f.Copy, Mode: f.Copied.Mode, Stale: !f.Copy.IsZero() && f.Copied != f.Version}
}

// versionOf is zero for anything but a regular file.
func (k Keeper) versionOf(name string) version {
	var st unix.Stat_t
	if strings.HasSuffix(name, "/") || unix.Lstat(filepath.Join(k.Root, name), &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return version{}
	}
	return version{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), fs.FileMode(st.Mode).Perm()}
}

// copy keeps the earlier copy of a file that cannot be read, or that changes while it is.
func (k Keeper) copy(f *file) error {
	content, err := fsutil.ReadRegular(filepath.Join(k.Root, string(f.Path)), maxCopy)
	if err != nil || k.versionOf(string(f.Path)) != f.Version {
		return nil //nolint:nilerr // Its change will say that it has no copy, or a stale one.
	}
	ref, err := k.Put(content, false)
	if err == nil {
		f.Copy, f.Copied = ref, f.Version
	}
	return err
}

func (k Keeper) pathOf(ref events.Ref) string {
	return filepath.Join(k.Dir, copiesFolder, ref.SHA256.String())
}

// Put adds a copy. A durable one is on the disk when Put returns.
func (k Keeper) Put(content []byte, durable bool) (events.Ref, error) {
	ref, write := events.RefTo(content), fsutil.ReplaceUnsynced
	if durable {
		write = fsutil.Replace
	} else if k.Has(ref) {
		return ref, os.Chtimes(k.pathOf(ref), time.Time{}, time.Now())
	}
	return ref, errors.Join(os.MkdirAll(filepath.Dir(k.pathOf(ref)), 0o700), write(k.pathOf(ref), content))
}

// Has reports whether a copy is still there.
func (k Keeper) Has(ref events.Ref) bool {
	info, err := os.Stat(k.pathOf(ref))
	return err == nil && info.Size() == ref.Size
}

// Read returns a copy, if it is whole.
func (k Keeper) Read(ref events.Ref) (content []byte, whole bool) {
	content, err := fsutil.ReadRegular(k.pathOf(ref), ref.Size)
	return content, err == nil && events.RefTo(content) == ref
}

// evict deletes copies of earlier versions until the rest fit the budget. Large ones go first, and among those the oldest.
func (k Keeper) evict(current []file) {
	entries, _ := os.ReadDir(filepath.Join(k.Dir, copiesFolder))
	var earlier []fs.FileInfo
	var total int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total, earlier = total+info.Size(), append(earlier, info)
		}
	}
	if total <= maxKept && len(earlier) <= maxVersions {
		return
	}
	slices.SortFunc(earlier, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	count := len(earlier)
	for _, info := range earlier {
		inUse := slices.ContainsFunc(current, func(f file) bool { return filepath.Base(k.pathOf(f.Copy)) == info.Name() })
		if !inUse && (count > maxVersions || total > maxKept && info.Size() > smallFile) && os.Remove(filepath.Join(k.Dir, copiesFolder, info.Name())) == nil {
			total, count = total-info.Size(), count-1
		}
	}
}
