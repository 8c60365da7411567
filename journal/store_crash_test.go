package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/shared"
	"github.com/autocode/autocode/refusal"
)

// storeLife is a store's first commits, its first run and a compaction. The sample has what was acknowledged at any moment.
func storeLife(t *testing.T, dir string, s *sample) error {
	for _, payloads := range [][][]byte{slices.Collect(lockFiles(50, 3)), tiny(1, 1100), {prose(1, 1<<20+1)}} {
		if err := s.commit(dir, payloads...); err != nil {
			return err
		}
	}
	store := closing(t, must(OpenStore(dir)))
	j, err := store.Create(filepath.Join(dir, "run"))
	if err != nil {
		return err
	}
	if err := s.step(closing(t, j), []byte("named by an event")); err != nil {
		return err
	}
	if err := store.Compact(t.Context(), s.live); err != nil {
		return err
	}
	return s.commit(dir, []byte("after the compaction"))
}

// wantSurvivingStore checks that dir has all that was acknowledged, and can go on.
func wantSurvivingStore(t *testing.T, dir string, acknowledged *sample) {
	t.Helper()
	if len(acknowledged.history) > 0 {
		acknowledged.wantRun(t, filepath.Join(dir, "run"))
	}
	later := &sample{}
	check(t, later.commit(dir, prose(1, 1<<20+1), []byte("after the crash")))
	acknowledged.wantStore(t, dir)
	later.wantStore(t, dir)
}

func TestAKillAtAnyStepOfAStoreLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it lives the store's life once for each step")
	}
	dir, s, kills := t.TempDir(), &sample{}, 0
	intercept(func(string, string) error {
		kills++
		wantSurvivingStore(t, copyOf(t, dir), s)
		return nil
	}, func() { check(t, storeLife(t, dir, s)) })
	if kills < 40 {
		t.Fatalf("only %d steps were seen", kills)
	}
	t.Logf("%d kills", kills)
}

func TestAFailureAtAnyStepOfAStoreLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it lives the store's life once for each step")
	}
	for n := 0; ; n++ {
		var err error
		var failed string
		dir, s := t.TempDir(), &sample{}
		intercept(failingAt(n, &failed), func() { err = storeLife(t, dir, s) })
		if failed == "" {
			check(t, err)
			return
		}
		// An index that cannot be written is no error.
		if err != nil && (!errors.Is(err, syscall.ENOSPC) || refusal.As(err) != nil) {
			t.Fatalf("step %d (%s) failed, and the error is %v", n, failed, err)
		}
		wantSurvivingStore(t, dir, s)
	}
}

func TestAPowerLossDropsTheTailFromItsFirstBadBlock(t *testing.T) {
	t.Parallel()
	dir, synced := t.TempDir(), &sample{}
	j := closing(t, must(closing(t, must(OpenStore(dir))).Create(filepath.Join(dir, "run"))))
	check(t, synced.step(j, noise(1, 9000)))
	check(t, synced.commit(dir, noise(2, 9000)))
	hole, tail := packSize(dir)+4096, &sample{}
	check(t, tail.commit(dir, noise(3, 9000)))
	check(t, tail.commit(dir, noise(4, 9000)))
	for name, loss := range map[string]func([]byte) []byte{
		"a page of zeros": func(data []byte) []byte {
			return slices.Replace(data, int(hole), int(hole)+4096, make([]byte, 4096)...)
		},
		"a cut": func(data []byte) []byte { return data[:hole] },
	} {
		dir := copyOf(t, dir)
		rewrite(t, filepath.Join(dir, packName), loss)
		for _, ref := range tail.refs {
			if _, found := closing(t, must(OpenStore(dir))).Pack().Size(ref.SHA256); found {
				t.Errorf("%s: the store still claims %v", name, ref)
			}
		}
		check(t, new(sample).commit(dir, noise(4, 9000), noise(3, 9000)))
		synced.wantStore(t, dir)
		tail.wantStore(t, dir)
	}
}

// syncedStore has an index, and a tail that it does not cover.
func syncedStore(t testing.TB) (string, *sample) {
	dir, s := t.TempDir(), &sample{}
	check(t, s.commit(dir, slices.Collect(lockFiles(100, 4))...))
	check(t, s.commit(dir, tiny(1, 1025)...))
	store := must(OpenStore(dir))
	j := must(store.Create(filepath.Join(dir, "run")))
	check(t, s.step(j, noise(1, 5000)))
	check(t, s.step(j, noise(2, 5000)))
	check(t, errors.Join(j.Close(), store.Close()))
	return dir, s
}

// wantMended checks that each payload is exact or refused, and that a process which knows of no damage can put it again.
func (s *sample) wantMended(t *testing.T, dir string) (lost []events.Ref) {
	t.Helper()
	reader := closing(t, must(OpenStore(dir)))
	lost, err := closing(t, must(OpenStore(dir))).Pack().Verify(t.Context(), s.refs)
	if !accepted(t, err) {
		return s.refs
	}
	var all [][]byte
	for _, ref := range s.refs {
		if got, err := reader.Pack().Read(ref); accepted(t, err) && !bytes.Equal(got, s.payloads[ref]) {
			t.Fatalf("wrong bytes for %v", ref)
		}
		all = append(all, s.payloads[ref])
	}
	check(t, new(sample).commit(dir, all...))
	s.wantStore(t, dir)
	s.wantPayloads(t, reader.Pack())
	return lost
}

func TestDamageToAStoreIsRefusedAndCanBeMended(t *testing.T) {
	t.Parallel()
	original, s := syncedStore(t)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 12 {
		dir, name := copyOf(t, original), []string{packName, packName + shared.IndexSuffix}[i%2]
		at := random.Int64N(must(os.Stat(filepath.Join(dir, name))).Size())
		if i < 4 {
			at %= 100
		}
		harm := flipAt(at)
		if i%3 == 2 {
			harm = func(data []byte) []byte { return data[:at] }
		}
		t.Run(fmt.Sprint(i, " ", name, " ", at), func(t *testing.T) {
			rewrite(t, filepath.Join(dir, name), harm)
			if i%4 < 2 {
				check(t, closing(t, must(OpenStore(dir))).Compact(t.Context(), s.live))
			}
			lost := s.wantMended(t, dir)
			if name != packName && len(lost) > 0 || i%3 != 2 && len(lost) > 1025 {
				t.Errorf("%d payloads were lost", len(lost))
			}
		})
	}
}

func TestNothingWaitsOnAPipeInAStore(t *testing.T) {
	t.Parallel()
	original, s := syncedStore(t)
	for _, name := range []string{packName, packName + shared.IndexSuffix, holdName, gateName, upkeepName} {
		dir := copyOf(t, original)
		check(t, os.Remove(filepath.Join(dir, name)))
		check(t, syscall.Mkfifo(filepath.Join(dir, name), 0o600))
		lost := must(closing(t, must(Open(filepath.Join(dir, "run")))).Pack().Verify(t.Context(), s.refs))
		err := errors.Join(new(sample).commit(dir, []byte("new")), closing(t, must(OpenStore(dir))).Compact(t.Context(), s.live))
		if (len(lost) > 0) != (name == packName) || (err == nil) != (name == packName+shared.IndexSuffix) {
			t.Errorf("%s: %d payloads are lost, and writing gives %v", name, len(lost), err)
		}
	}
}

func FuzzStore(f *testing.F) {
	dir, s := f.TempDir(), &sample{}
	check(f, s.commit(dir, slices.Collect(lockFiles(30, 3))...))
	check(f, closing(f, must(OpenStore(dir))).Compact(f.Context(), s.live))
	check(f, s.commit(dir, []byte("in the tail")))
	files := filesIn(dir)
	f.Add([]byte(files[packName]), []byte(files[packName+shared.IndexSuffix]))
	f.Add([]byte{}, []byte{})
	f.Fuzz(func(t *testing.T, pack, index []byte) {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, packName), pack, 0o600))
		check(t, os.WriteFile(filepath.Join(dir, packName+shared.IndexSuffix), index, 0o600))
		s.wantMended(t, dir)
	})
}
