package journal

import (
	"bytes"
	"crypto/sha512"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/delta"
	"github.com/autocode/autocode/refusal"
)

var withDeltas = Options{Deltas: true}

// lockFiles yields versions of a lock file, each with five entries changed.
func lockFiles(entries, count int) iter.Seq[[]byte] {
	entry := func(n, version int) []byte {
		return fmt.Appendf(nil, `"package-%d": {"version": "1.%d.0", "integrity": "%x"},`+"\n", n, version, sha512.Sum512(fmt.Append(nil, n, version)))
	}
	return func(yield func([]byte) bool) {
		lines := make([][]byte, entries)
		for n := range lines {
			lines[n] = entry(n, 0)
		}
		for version := 1; version <= count && yield(bytes.Join(lines, nil)); version++ {
			for n := version * 25; n < version*25+5; n++ {
				lines[n%entries] = entry(n%entries, version)
			}
		}
	}
}

// databases yields versions of a file that does not compress, each with five pages changed.
func databases(size, count int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		data := noise(0, size)
		for version := 1; version <= count && yield(bytes.Clone(data)); version++ {
			for n := range 5 {
				copy(data[(version*7919+n*104729)%(size/4096)*4096:], noise(byte(version), 4096*5)[n*4096:][:4096])
			}
		}
	}
}

// putVersions puts each as a version of the one before.
func (s *sample) putVersions(p *Pack, versions iter.Seq[[]byte]) {
	var previous events.Ref
	for data := range versions {
		previous = must(p.PutVersionFrom(bytes.NewReader(data), previous))
		s.add(data)
	}
}

// versions lists each payload as a version of the one before.
func (s *sample) versions() (list []Payload) {
	var previous events.Ref
	for _, ref := range s.refs {
		list, previous = append(list, Payload{Ref: ref, Previous: previous}), ref
	}
	return list
}

func (s *sample) exportWith(t testing.TB, options Options, open func(events.Ref) (io.ReadCloser, error)) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "recording")
	must(WriteRecording(t.Context(), dir, s.history, s.versions(), open, options))
	return dir
}

func packSize(dir string) int64 { return must(os.Stat(filepath.Join(dir, packName))).Size() }

func TestVersionsAreSmallInEveryKindOfPack(t *testing.T) {
	for name, c := range map[string]struct {
		versions iter.Seq[[]byte]
		most     int64
	}{
		"more versions than a lineage has": {lockFiles(1500, 70), 200_000},
		"too large for memory":             {databases(block.MaxShared+1<<20, 4), block.MaxShared + 1<<20 + 70_000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, s := closing(t, must(Create(t.TempDir(), withDeltas))), &sample{}
			check(t, s.step(run))
			run = closing(t, must(Open(run.dir)))
			s.putVersions(run.Pack(), c.versions)
			check(t, run.Sync())
			s.wantRun(t, run.dir)

			store := closing(t, must(OpenStore(t.TempDir())))
			new(sample).putVersions(store.Pack(), c.versions)
			check(t, store.Commit())
			s.wantStore(t, store.file.dir)

			recording := s.exportWith(t, withDeltas, run.Pack().Open)
			if !maps.Equal(filesIn(recording), filesIn(s.exportWith(t, withDeltas, s.open))) {
				t.Error("the recording depends on where its payloads came from")
			}
			r := closing(t, must(OpenRecording(recording)))
			replay := closing(t, must(Create(t.TempDir(), Options{})))
			check(t, replay.Import(r))
			s.wantPayloads(t, closing(t, must(Open(replay.dir))).Pack())
			for _, dir := range []string{run.dir, store.file.dir, recording, replay.dir} {
				if size := packSize(dir); size > c.most {
					t.Errorf("%s takes %d bytes, want at most %d", dir, size, c.most)
				}
			}
		})
	}
}

func TestFormat1HasNoDeltas(t *testing.T) {
	t.Parallel()
	hinted, plain, s := closing(t, must(Create(t.TempDir(), Options{}))), closing(t, must(Create(t.TempDir(), Options{}))), &sample{history: historyOf(1)}
	s.putVersions(hinted.Pack(), lockFiles(100, 3))
	check(t, hinted.Sync())
	check(t, new(sample).step(plain, slices.Collect(lockFiles(100, 3))...))
	if filesIn(hinted.dir)[packName] != filesIn(plain.dir)[packName] {
		t.Error("a hint changed a run's pack")
	}
	if !maps.Equal(filesIn(s.exportWith(t, Options{}, s.open)), filesIn(s.export(t))) {
		t.Error("a hint changed a recording")
	}
}

func TestAUselessPreviousVersionCostsNothing(t *testing.T) {
	t.Parallel()
	j, s := closing(t, must(Create(t.TempDir(), withDeltas))), &sample{}
	versions := slices.Collect(lockFiles(100, 3))
	check(t, new(sample).step(j, versions[0]))
	rewrite(t, j.path(packName), flipAt(j.pack.blocks()[0].Start()+100))
	unlike := must(j.Pack().Put(noise(1, len(versions[0]))))
	for i, previous := range []events.Ref{events.RefTo(versions[0]), unlike, {SHA256: events.Sum([]byte("absent")), Size: unlike.Size}, {Size: -1}} {
		data := append(bytes.Clone(versions[1]), byte(i))
		must(j.Pack().PutVersion(data, previous))
		s.add(data)
	}
	check(t, j.Sync())
	s.wantPayloads(t, closing(t, must(Open(j.dir))).Pack())
}

// deltaOf is a block that spells target against base, and claims this depth.
func deltaOf(base, target []byte, depth int) []byte {
	data := must(delta.Encode(events.RefTo(base), bytes.NewReader(base), int64(len(target)), bytes.NewReader(target), block.MaxShared))
	return rowOf(block.Row{Ref: events.RefTo(target), Stored: int64(len(data)), Depth: depth}, data)
}

func rowOf(row block.Row, stored []byte) []byte {
	packed := block.Compress(nil, stored)
	return append(block.Deltas.NewHeader([]block.Row{row}, int64(len(packed)), block.Checksum(0, packed)), packed...)
}

func wholeOf(data []byte) []byte { return rowOf(block.Whole(events.RefTo(data)), data) }

func TestAStrangersDeltas(t *testing.T) {
	if testing.Short() {
		t.Skip("it expands forgeries up to the limits")
	}
	t.Parallel()
	for _, size := range []int{2000, block.MaxShared + 1} {
		a := prose(1, size)
		b, c := append(bytes.Clone(a), 'b'), append(bytes.Clone(a), 'c')
		vast := append(bytes.Clone(a), make([]byte, 9<<20)...)
		rightA, wrongA := wholeOf(a), rowOf(block.Whole(events.RefTo(a)), prose(2, size))
		for name, test := range map[string]struct {
			parts [][]byte
			found bool
		}{
			"honest":                    {[][]byte{rightA, deltaOf(a, b, 1), deltaOf(b, c, 2)}, true},
			"the base last":             {[][]byte{deltaOf(a, c, 1), rightA}, true},
			"no base":                   {[][]byte{deltaOf(a, c, 1)}, false},
			"its own base":              {[][]byte{deltaOf(c, c, 1)}, false},
			"a cycle":                   {[][]byte{deltaOf(c, b, 1), deltaOf(b, c, 2)}, false},
			"a cycle with a way out":    {[][]byte{deltaOf(b, c, 2), deltaOf(c, b, 3), deltaOf(a, b, 1), rightA}, true},
			"a base that is no higher":  {[][]byte{rightA, deltaOf(a, b, 1), deltaOf(b, c, 1)}, false},
			"too deep":                  {[][]byte{rightA, deltaOf(a, c, block.MaxDepth+1)}, false},
			"a far larger base":         {[][]byte{wholeOf(vast), deltaOf(vast, c, block.MaxDepth)}, false},
			"a wrong base":              {[][]byte{wrongA, deltaOf(a, c, 1)}, false},
			"a wrong copy of the base":  {[][]byte{wrongA, rightA, deltaOf(a, b, 1), deltaOf(b, c, 2)}, true},
			"no delta at all":           {[][]byte{rowOf(block.Row{Ref: events.RefTo(c), Stored: 3, Depth: 1}, []byte("abc"))}, false},
			"a block of the old layout": {[][]byte{[]byte("ACB"), blockOf(a, events.RefTo(a)), deltaOf(a, c, 1)}, true},
		} {
			for way, read := range readers {
				err := read(must(packWith(block.Deltas, test.parts...)), events.RefTo(c))
				if (err == nil) != test.found || err != nil && refusal.As(err).Reason != refusal.Payload {
					t.Errorf("%s, %d bytes, %s: %v", name, size, way, err)
				}
			}
		}
	}
}
