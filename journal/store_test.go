package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/shared"
)

// commit puts payloads as a short process would, each as a version of the one before. The sample gains only what was committed.
func (s *sample) commit(dir string, payloads ...[]byte) error {
	store, err := OpenStore(dir)
	if err != nil {
		return err
	}
	defer store.Close()
	var previous events.Ref
	for _, data := range payloads {
		if previous, err = store.Pack().PutVersion(data, previous); err != nil {
			return err
		}
	}
	if err = store.Commit(); err == nil {
		s.add(payloads...)
	}
	return err
}

func (s *sample) wantStore(t testing.TB, dir string) {
	t.Helper()
	store := must(OpenStore(dir))
	defer store.Close()
	s.wantPayloads(t, store.Pack())
}

func (s *sample) live(keep func(events.Ref)) error {
	for _, ref := range s.refs {
		keep(ref)
	}
	return nil
}

// tiny returns that many distinct payloads. More than 1,024 make a store write its index.
func tiny(seed, count int) (payloads [][]byte) {
	for i := range count {
		payloads = append(payloads, fmt.Append(nil, "payload ", seed, i))
	}
	return payloads
}

func TestRunsShareAStore(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "state", "store")
	store, first, second := closing(t, must(OpenStore(dir))), &sample{}, &sample{}
	check(t, first.step(closing(t, must(store.Create(filepath.Join(dir, "runs", "first")))), noise(1, 300_000)))
	check(t, second.step(closing(t, must(store.Create(filepath.Join(dir, "second")))), noise(1, 300_000), []byte("own")))
	check(t, second.step(closing(t, must(store.Open(filepath.Join(dir, "second")))), []byte("more")))
	if size := packSize(dir); size > 301_000 || must(os.Stat(dir)).Mode().Perm() != 0o700 {
		t.Errorf("the store takes %d bytes, or is not private", size)
	}
	if files := filesIn(filepath.Join(dir, "second")); len(files) != 2 || len(files[journalName])+len(files[headName]) > 70_000 {
		t.Errorf("the run has %d files, and a journal of %d bytes", len(files), len(files[journalName]))
	}

	moved, link := copyOf(t, dir), filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(filepath.Join(moved, "runs", "first"), link))
	j := first.wantRun(t, link)
	check(t, os.RemoveAll(filepath.Join(moved, "runs", "first", headName)))
	check(t, j.Rebuild())
	check(t, first.step(j, []byte("after the move")))
	first.wantRun(t, link)
	second.wantRun(t, filepath.Join(moved, "second"))

	_, outside := store.Create(t.TempDir())
	_, foreign := store.Open(link)
	if outside == nil || foreign == nil {
		t.Errorf("a run outside the store: %v, %v", outside, foreign)
	}
	check(t, os.Remove(filepath.Join(moved, packName)))
	if err := first.step(j, []byte("into a deleted file")); !errors.Is(err, errStoreReplaced) {
		t.Errorf("after the pack was deleted: %v", err)
	}
}

func TestAStoreLoadsOnlyWhatItIsAskedFor(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), &sample{}
	for i := range 140 {
		check(t, s.commit(dir, tiny(i, 3)...))
	}
	size := packSize(dir)
	check(t, s.commit(dir, tiny(5, 3)...))
	p := closing(t, must(OpenStore(dir))).Pack()
	must(p.Read(s.refs[0]))
	if len(p.first) > 3*15 || packSize(dir) != size {
		t.Errorf("it knows %d payloads, and grew by %d bytes for those it had", len(p.first), packSize(dir)-size)
	}
	s.wantPayloads(t, p)
}

func TestCompactKeepsWhatIsLiveAndWhatBecomesSo(t *testing.T) {
	t.Parallel()
	dir, live, dead := t.TempDir(), &sample{}, &sample{}
	versions := slices.Collect(lockFiles(100, 4))
	check(t, dead.commit(dir, noise(1, 500_000), noise(2, 5<<20), noise(3, 1000), versions[0], versions[1], versions[2]))
	check(t, live.commit(dir, prose(1, 5<<20), noise(4, 50_000), versions[1]))
	reader := closing(t, must(OpenStore(dir)))
	live.wantPayloads(t, reader.Pack())
	dead.wantPayloads(t, reader.Pack())

	store, calls := closing(t, must(OpenStore(dir))), 0
	live.add([]byte("not yet committed"))
	must(store.Pack().Put([]byte("not yet committed")))
	check(t, store.Compact(t.Context(), func(keep func(events.Ref)) error {
		err := live.live(keep)
		if calls++; calls == 1 {
			// A hook names a dead payload, and makes a delta against another.
			check(t, live.commit(dir, noise(3, 1000)))
			check(t, dead.commit(dir, versions[2], versions[3]))
			live.add(versions[3])
		}
		return err
	}))
	if size := packSize(dir); size > 70_000 {
		t.Errorf("%d bytes are left", size)
	}
	live.wantStore(t, dir)
	check(t, live.commit(dir, []byte("after")))
	live.wantPayloads(t, reader.Pack())
}

func TestAReaderThatTurnsWriterForgetsWhatWasDropped(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), &sample{}
	check(t, s.commit(dir, noise(1, 1000)))
	reader := closing(t, must(OpenStore(dir)))
	s.wantPayloads(t, reader.Pack())
	check(t, closing(t, must(OpenStore(dir))).Compact(t.Context(), new(sample).live))
	must(reader.Pack().Put(noise(1, 1000)))
	check(t, reader.Commit())
	s.wantStore(t, dir)
}

func TestCompactWaitsForAHoldAndLetsOthersWrite(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), &sample{}
	check(t, s.commit(dir, []byte("named by the holder")))
	check(t, closing(t, must(OpenStore(dir))).Hold())
	ctx, cancel := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	err := closing(t, must(OpenStore(dir))).Compact(ctx, func(func(events.Ref)) error {
		writer.Go(func() {
			defer cancel()
			for i := range 20 {
				if err := s.commit(dir, tiny(i, 1)...); err != nil {
					t.Error(err)
				}
			}
		})
		return nil
	})
	writer.Wait()
	if _, left := filesIn(dir)[draftName]; !errors.Is(err, context.Canceled) || left {
		t.Errorf("Compact gave %v, and left a draft: %t", err, left)
	}
	s.wantStore(t, dir)
}

func TestEightWritersBesideCompactions(t *testing.T) {
	t.Parallel()
	dir, named := t.TempDir(), &sample{}
	versions := slices.Collect(lockFiles(50, 30))
	var mu sync.Mutex
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for step := range 20 {
				// The writers make the same versions from different bases, and name one in three.
				store, data := must(OpenStore(dir)), versions[(writer*7+step*(writer+1))%len(versions)]
				must(store.Pack().PutVersion(data, events.RefTo(versions[(writer+step)%len(versions)])))
				for _, other := range tiny(writer*100+step, 10) {
					must(store.Pack().Put(other))
				}
				must(0, store.Commit())
				if mu.Lock(); step%3 == 0 {
					named.add(data, tiny(writer*100+step, 1)[0])
				}
				mu.Unlock()
				must(0, store.Close())
			}
		})
	}
	store := closing(t, must(OpenStore(dir)))
	for range 4 {
		check(t, store.Compact(t.Context(), func(keep func(events.Ref)) error {
			mu.Lock()
			defer mu.Unlock()
			named.wantPayloads(t, store.Pack())
			return named.live(keep)
		}))
	}
	writers.Wait()
	named.wantStore(t, dir)
	check(t, os.Remove(filepath.Join(dir, packName+shared.IndexSuffix)))
	named.wantStore(t, dir)
}
