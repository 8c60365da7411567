package worktree

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/source"
)

// TimeOrder returns the regular files of the last Capture or Compare by their
// modification times, oldest first. Files of the same time form a group, sorted by path.
func (w *Worktree) TimeOrder() [][]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.examined {
		return nil
	}
	byTime := map[int64][]string{}
	w.top.each(func(d *directory) {
		for i := range d.items {
			if it := &d.items[i]; isRegular(it.folded) {
				byTime[it.seen.mtime] = append(byTime[it.seen.mtime], d.pathOf(it))
			}
		}
	})
	groups := make([][]string, 0, len(byTime))
	for _, mtime := range slices.Sorted(maps.Keys(byTime)) {
		slices.Sort(byTime[mtime])
		groups = append(groups, byTime[mtime])
	}
	return groups
}

// timedFile is a file whose time is to be put in order.
type timedFile struct {
	path  string
	group int
	// seen is zero unless the path is a regular file.
	seen status
}

// SetTimeOrder gives files modification times in the order of groups, as
// TimeOrder returns them. A path that is no regular file is passed over.
//
// The first groups keep their times, as far as those are in order already. The
// other files become newer than everything that was built before the call, so no
// tool takes an old output for theirs. When it returns, none is dated in the
// future. To that end it may wait some milliseconds. A file system that keeps
// only whole seconds loses the order. It returns the time of each file.
//
// It undoes the dating ahead by which Apply sets two versions of a file apart. So the
// caller has removed what tools remember of the files, or has called AwaitDates.
func (w *Worktree) SetTimeOrder(ctx context.Context, groups [][]string) (map[string]time.Time, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	top, err := w.openTop()
	if err != nil {
		return nil, err
	}
	defer top.Close()
	files, err := statGroups(ctx, descriptor(top.Fd()), groups)
	if err != nil {
		return nil, err
	}
	times := make(map[string]time.Time, len(files))
	for _, file := range files {
		times[file.path] = time.Unix(0, file.seen.mtime)
	}
	first := firstOutOfOrder(files, len(groups), time.Now().UnixNano())
	files = slices.DeleteFunc(files, func(file timedFile) bool { return file.group < first })
	if len(files) == 0 {
		// The clock that dates files lags behind the one by which these are in the past.
		lagging := fileClock()
		for _, mtime := range times {
			if mtime.UnixNano() >= lagging {
				time.Sleep(2 * fineTick)
				break
			}
		}
		return times, nil
	}
	count := time.Duration(len(groups) - first)
	start, step := time.Now().Round(0), max(time.Microsecond, min(time.Millisecond, 50*time.Millisecond/count).Truncate(time.Microsecond))
	after := make([]status, len(files))
	err = eachTimed(ctx, descriptor(top.Fd()), files, func(i int, dir descriptor, name string) (err error) {
		date := unix.NsecToTimespec(start.Add(step * time.Duration(files[i].group-first+1)).UnixNano())
		if err := dir.setTime(name, date); err != nil {
			return err
		}
		after[i], err = dir.stat(name)
		return err
	})
	last := start.Add(step * count)
	w.clock = clock{last: last}
	// This also lets the new statuses settle, so that the next Compare need not read the files again.
	time.Sleep(max(time.Until(last), 0) + 2*fineTick)
	w.carryContent(files, after)
	for i, file := range files {
		times[file.path] = time.Unix(0, after[i].mtime)
	}
	return times, err
}

// AwaitDates waits for the next second if Apply had to date a file ahead. A tool that
// sees only whole seconds may have met another version of that file in this one. See clock.
func (w *Worktree) AwaitDates() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now := time.Now(); w.clock.last.After(now) {
		time.Sleep(now.Truncate(time.Second).Add(time.Second).Sub(now))
	}
}

// statGroups returns the regular files among the groups' paths, sorted by path.
func statGroups(ctx context.Context, top descriptor, groups [][]string) ([]timedFile, error) {
	var files []timedFile
	for group, paths := range groups {
		for _, path := range paths {
			if err := checkPath(path); err != nil {
				return nil, err
			}
			files = append(files, timedFile{path: path, group: group})
		}
	}
	slices.SortFunc(files, func(a, b timedFile) int { return strings.Compare(a.path, b.path) })
	err := eachTimed(ctx, top, files, func(i int, dir descriptor, name string) (err error) {
		files[i].seen, err = dir.stat(name)
		return err
	})
	return slices.DeleteFunc(files, func(file timedFile) bool { return !isRegular(file.seen.kind()) }), err
}

// eachTimed calls do with the directory and name of each file. A file that is gone is no error.
func eachTimed(ctx context.Context, top descriptor, files []timedFile, do func(i int, dir descriptor, name string) error) error {
	return inParallel(ctx, top, len(files), 256, func(w *worker, i int) error {
		path, name := source.Split(files[i].path)
		dir, err := w.at(path)
		if err == nil {
			err = do(i, dir, name)
		}
		if err != nil && !gone(err) {
			return failure("date", files[i].path, err)
		}
		return nil
	})
}

// firstOutOfOrder returns the first group whose files differ in time, or are not between the group before and now.
func firstOutOfOrder(files []timedFile, groups int, now int64) int {
	type span struct {
		oldest, newest int64
		any            bool
	}
	spans := make([]span, groups)
	for _, file := range files {
		s, mtime := &spans[file.group], file.seen.mtime
		if !s.any {
			*s = span{mtime, mtime, true}
		}
		s.oldest, s.newest = min(s.oldest, mtime), max(s.newest, mtime)
	}
	before := int64(math.MinInt64)
	for group, s := range spans {
		if !s.any {
			continue
		}
		if s.oldest != s.newest || s.oldest <= before || s.newest > now {
			return group
		}
		before = s.newest
	}
	return groups
}

// carryContent keeps what is known of the files' contents under their new statuses.
func (w *Worktree) carryContent(files []timedFile, after []status) {
	if w.written == nil {
		w.written = make(map[string]content, len(files))
	}
	now := fileClock()
	for i, file := range files {
		known := w.written[file.path]
		if it := w.top.lookup(file.path); it != nil && it.current && it.seen == file.seen {
			known = content{it.seen, it.ref}
		}
		if known.status == file.seen && after[i].inode == file.seen.inode && after[i].size == file.seen.size && after[i].settled(now) {
			w.written[file.path] = content{after[i], known.ref}
		}
	}
}

// lookup returns the item at a path below d, or nil.
func (d *directory) lookup(path string) *item {
	name, rest, deeper := strings.Cut(path, "/")
	if !deeper {
		return d.item(name)
	}
	if child := d.children[name]; child != nil {
		return child.lookup(rest)
	}
	return nil
}
