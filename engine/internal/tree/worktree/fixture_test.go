package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// tester is what testing.T, testing.B and rapid.T share.
type tester interface {
	Helper()
	Cleanup(func())
	Context() context.Context
	Fatalf(string, ...any)
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal(t tester, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%.4000s", diff)
	}
}

func refused(t tester, err error, reason refusal.Reason) refusal.Refusal {
	t.Helper()
	r := refusal.As(err)
	if r == nil || r.Reason != reason || len(r.Paths) == 0 || r.Hint == "" {
		t.Fatalf("got %.2000v, want a %s refusal with a path and a hint", err, reason)
	}
	return *r
}

// folder is a workspace under test, with the last source captured from it or restored to it.
type folder struct {
	*Worktree
	t    tester
	last events.Digest
}

func scratch(t tester) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "source")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func openFolder(t tester, dir string, store source.Payloads, selection Selection) *folder {
	t.Helper()
	w, err := Open(dir, store, selection)
	check(t, err)
	t.Cleanup(func() { w.Close() })
	return &folder{Worktree: w, t: t}
}

func newFolder(t tester, selection Selection) *folder {
	t.Helper()
	return openFolder(t, scratch(t), sourcetest.New(), selection)
}

// replica is an empty folder in which to replay f's sources.
func (f *folder) replica() *folder {
	selection := f.selection
	selection.IgnoreGit = true
	return openFolder(f.t, scratch(f.t), f.store, selection)
}

// hook opens the same directory as a new process would, with a stat cache.
func (f *folder) hook(cache string) *folder {
	hook := openFolder(f.t, f.path, f.store, f.selection)
	hook.LoadCache(cache)
	hook.TrustPrevious()
	hook.last = f.last
	return hook
}

func (f *folder) captureAndSave() events.Digest {
	f.t.Helper()
	f.capture()
	check(f.t, f.SaveCache())
	return f.last
}

// isolateGit keeps the user's configuration out of a test, and returns the new HOME.
func isolateGit(t testing.TB) string {
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": home + "/.gitconfig",
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.invalid",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.invalid",
	} {
		t.Setenv(name, value)
	}
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	return home
}

func (f *folder) sh(script string) string {
	f.t.Helper()
	var complaint bytes.Buffer
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stderr = f.path, &complaint
	printed, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, &complaint)
	}
	return string(printed)
}

func (f *folder) at(path string) string { return filepath.Join(f.path, path) }

func (f *folder) write(path, data string) {
	f.t.Helper()
	check(f.t, os.MkdirAll(filepath.Dir(f.at(path)), 0o777))
	check(f.t, os.WriteFile(f.at(path), []byte(data), 0o666))
}

// touch writes files that hold their own paths.
func (f *folder) touch(paths ...string) {
	f.t.Helper()
	for _, path := range paths {
		f.write(path, path)
	}
}

func (f *folder) capture() events.Digest {
	f.t.Helper()
	var err error
	f.last, err = f.Capture(f.t.Context(), f.last)
	check(f.t, err)
	check(f.t, source.NewInventory(f.store).Add(f.last, func(path string, entry events.TreeEntry) error {
		return source.CheckStored(f.store, path, entry.Ref)
	}))
	return f.last
}

// leaves lists a source's files, links and, with a slash, empty directories.
func (f *folder) leaves(tree events.Digest) []string {
	f.t.Helper()
	changes, err := source.Diff(f.store, events.Digest{}, tree)
	check(f.t, err)
	paths := []string{}
	for _, c := range changes {
		if c.New.Kind == events.Directory {
			c.Path += "/"
		}
		paths = append(paths, c.Path)
	}
	slices.Sort(paths)
	return paths
}

// selects captures, expects exactly these leaves, and proves that they can be replayed.
func (f *folder) selects(paths ...string) {
	f.t.Helper()
	equal(f.t, f.leaves(f.capture()), append([]string{}, slices.Sorted(slices.Values(paths))...))
	f.differs(f.last)
	f.replica().moveTo(f.last)
}

func (f *folder) differs(want events.Digest, paths ...string) []source.Change {
	f.t.Helper()
	changes, err := f.Compare(f.t.Context(), want)
	check(f.t, err)
	var got []string
	for _, c := range changes {
		got = append(got, c.Path)
	}
	equal(f.t, got, paths)
	return changes
}

func (f *folder) moveTo(tree events.Digest) {
	f.t.Helper()
	changes, err := source.Diff(f.store, f.last, tree)
	check(f.t, err)
	check(f.t, f.Apply(f.t.Context(), changes))
	f.last = tree
	f.differs(tree)
}

// onDisk describes all that is in a directory, without the package's help.
func onDisk(t tester, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		kind, data := events.Directory, []byte(nil)
		if info.Mode()&fs.ModeSymlink != 0 {
			var target string
			target, err = os.Readlink(path)
			kind, data = events.Symlink, []byte(target)
		} else if info.Mode().IsRegular() {
			if kind = events.File; info.Mode()&0o100 != 0 {
				kind = events.Executable
			}
			data, err = os.ReadFile(path)
		}
		found[strings.TrimPrefix(path, dir+"/")] = fmt.Sprint(kind, " ", events.Sum(data).Short())
		return err
	}))
	return found
}

func (f *folder) holds(paths ...string) {
	f.t.Helper()
	equal(f.t, slices.Sorted(maps.Keys(onDisk(f.t, f.path))), slices.Sorted(slices.Values(paths)))
}

// settle waits until what was just written may be cached.
func settle() {
	for written := (status{ctime: time.Now().UnixNano() | 1}); !written.settled(fileClock()); {
		time.Sleep(time.Millisecond)
	}
}

// accepts reports whether the file system of temporary directories holds these as distinct names.
func accepts(t tester, names ...string) bool {
	dir := scratch(t)
	for _, name := range names {
		if os.Mkdir(filepath.Join(dir, name), 0o777) != nil {
			return false
		}
	}
	return true
}
