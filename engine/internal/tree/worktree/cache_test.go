package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
)

// cachedFolder has been captured once, into the cache that comes with it.
func cachedFolder(t *testing.T) (f *folder, cache string) {
	f, cache = newFolder(t, Selection{}), scratch(t)
	f.write(".gitignore", "*.o\n")
	f.touch("a/x", "a/x.o", "b/y", "b/c/z")
	settle()
	f.last = f.hook(cache).captureAndSave()
	return f, cache
}

func TestAWarmCaptureReadsOnlyWhatChangedAndRunsNoGit(t *testing.T) {
	isolateGit(t)
	f, cache := cachedFolder(t)
	f.sh("git init -q; touch a/kept.o; git add -f a/kept.o")
	settle()
	f.last = f.hook(cache).captureAndSave()
	store, before := f.store.(*sourcetest.Memory), f.last
	file, err := os.Stat(filepath.Join(cache, cacheFileName))
	check(t, err)

	t.Setenv("PATH", "")
	f.write("b/y", "new")
	f.touch("a/new.o")
	puts, hook := store.Puts(), f.hook(cache)
	after := hook.captureAndSave()
	equal(t, store.Puts()-puts, 3)
	equal(t, f.leaves(after), []string{".gitignore", "a/kept.o", "a/x", "b/c/z", "b/y"})
	equal(t, hook.LeftOut(), []string{"a/new.o", "a/x.o"})
	for _, path := range []string{"", "b", "b/y"} {
		was, _ := source.Lookup(store, before, path)
		is, _ := source.Lookup(store, after, path)
		equal(t, store.Previous(is.Ref), was.Ref)
	}
	if now, err := os.Stat(filepath.Join(cache, cacheFileName)); err != nil || !os.SameFile(file, now) {
		t.Errorf("the cache was written anew (%v)", err)
	}
}

func TestALostListingIsAskedForAgain(t *testing.T) {
	isolateGit(t)
	f, cache := cachedFolder(t)
	f.sh("git init -q; touch kept.o; git add -f kept.o; rm kept.o")
	settle()
	f.hook(cache).captureAndSave()
	f.sh("touch kept.o; for listing in " + cache + "/tracked-*; do test -s $listing; echo other > $listing; done")
	equal(t, f.leaves(f.hook(cache).captureAndSave()), []string{".gitignore", "a/x", "b/c/z", "b/y", "kept.o"})
}

func TestADamagedCacheGivesTheRightTree(t *testing.T) {
	t.Parallel()
	f, cache := cachedFolder(t)
	path := filepath.Join(cache, cacheFileName)
	intact, err := os.ReadFile(path)
	check(t, err)
	for at := 0; at < len(intact); at += 7 {
		flipped := bytes.Clone(intact)
		flipped[at] ^= 0x11
		for _, damaged := range [][]byte{flipped, intact[:at]} {
			check(t, os.WriteFile(path, damaged, 0o600))
			equal(t, f.hook(cache).captureAndSave(), f.last)
			puts := f.store.(*sourcetest.Memory).Puts()
			equal(t, f.hook(cache).capture(), f.last)
			equal(t, f.store.(*sourcetest.Memory).Puts(), puts)
		}
	}
}

func TestACacheMayNameWhatTheStoreLacks(t *testing.T) {
	f, cache := cachedFolder(t)
	want := f.last
	f.store, f.last = sourcetest.New(), events.Digest{}
	equal(t, f.hook(cache).capture(), want)

	// A comparison hashes files and stores none.
	f.last = want
	f.write("a/x", "new")
	settle()
	status := f.hook(cache)
	status.differs(want, "a/x")
	check(t, status.SaveCache())
	f.hook(cache).selects(".gitignore", "a/x", "b/c/z", "b/y")
}

func TestACacheServesOtherSelectionsAndPatterns(t *testing.T) {
	f, cache := cachedFolder(t)
	f.last = events.Digest{}
	f.selection = Selection{Include: []string{"*.o"}, Exclude: []string{"c"}}
	equal(t, f.leaves(f.hook(cache).captureAndSave()), []string{".gitignore", "a/x", "a/x.o", "b/y"})
	f.selection = Selection{}
	f.write(".gitignore", "z*y\n")
	equal(t, f.leaves(f.hook(cache).captureAndSave()), []string{".gitignore", "a/x", "a/x.o", "b/c/z", "b/y"})
	f.write(".gitignore", "z\ny\n")
	equal(t, f.leaves(f.hook(cache).captureAndSave()), []string{".gitignore", "a/x", "a/x.o", "b/c/"})
}

func TestARewriteWithinATickIsSeenByTheNextProcess(t *testing.T) {
	f, cache := cachedFolder(t)
	for i := range 200 {
		text := fmt.Sprintf("%03d", i)
		f.write("a/x", text)
		f.last = f.hook(cache).captureAndSave()
		entry, err := source.Lookup(f.store, f.last, "a/x")
		check(t, err)
		equal(t, entry.Ref, events.RefTo([]byte(text)))
	}
}

func TestStoppedCapturesAddUp(t *testing.T) {
	f, cache, store := newFolder(t, Selection{}), scratch(t), sourcetest.New()
	const files = readRun
	for i := range files {
		f.touch(fmt.Sprint(i%3, "/", i))
	}
	settle()
	for hooks := 1; ; hooks++ {
		ctx, cancel := context.WithCancel(t.Context())
		f.store = meddling{store, func() error { cancel(); return nil }}
		hook := f.hook(cache)
		root, err := hook.Capture(ctx, events.Digest{})
		check(t, hook.SaveCache())
		if err == nil {
			equal(t, []int{hooks, store.Puts(), len(f.leaves(root))}, []int{files, files + 4, files})
			return
		} else if !errors.Is(err, context.Canceled) || hooks > files {
			t.Fatalf("hook %d: %v", hooks, err)
		}
	}
}

func TestSessionsShareACache(t *testing.T) {
	t.Parallel()
	f, cache := cachedFolder(t)
	session := func(name string) error {
		var last events.Digest
		for i := range 25 {
			path, text := fmt.Sprint("b/", name, i%4), fmt.Sprint(name, i)
			w, err := Open(f.path, f.store, Selection{})
			if err = errors.Join(err, os.WriteFile(f.at(path), []byte(text), 0o666)); err != nil {
				return err
			}
			w.LoadCache(cache)
			last, err = w.Capture(t.Context(), last)
			entry, _ := source.Lookup(f.store, last, path)
			if err = errors.Join(err, w.SaveCache(), w.Close()); err != nil || entry.Ref != events.RefTo([]byte(text)) {
				return errors.Join(err, fmt.Errorf("%s does not hold %s", path, text))
			}
		}
		return nil
	}
	var group errgroup.Group
	for _, name := range strings.Split("pqrstuvw", "") {
		group.Go(func() error { return session(name) })
	}
	check(t, group.Wait())
	equal(t, f.hook(cache).captureAndSave(), f.capture())
	if info, err := os.Stat(filepath.Join(cache, cacheFileName)); err != nil || info.Size() > 32<<10 {
		t.Errorf("the cache has kept its dead records: %v, %v", info, err)
	}
}
