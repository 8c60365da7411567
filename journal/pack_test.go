package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/refusal"
)

func TestConcurrentPutsAreReadableAtOnceAndStoredOnce(t *testing.T) {
	j, s := savedRun(t, 0)
	for i := range 40 {
		s.add(noise(byte(i), 1+i*3000))
	}
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for i := range s.refs {
				want := s.refs[(i+worker*10)%len(s.refs)]
				scratch := bytes.Clone(s.payloads[want])
				ref := must(j.Pack().PutFrom(bytes.NewReader(scratch)))
				clear(scratch)
				if ref != want || !bytes.Equal(must(j.Pack().Read(ref)), s.payloads[want]) {
					t.Errorf("put %v as %v", want, ref)
				}
			}
		})
	}
	check(t, s.step(j))
	workers.Wait()
	check(t, s.step(j))
	s.wantRun(t, j.dir)
	stored := 0
	for _, b := range j.pack.blocks() {
		stored += b.Count()
	}
	if stored != len(s.refs) {
		t.Errorf("stored %d copies of %d payloads", stored, len(s.refs))
	}
}

// A restless file changes, or fails, once it has been read to its end.
type restless struct {
	*bytes.Reader
	next []byte
	err  error
	ends int
}

func (r *restless) Read(buffer []byte) (int, error) {
	if r.ends > 0 && r.err != nil && r.Len() < len(r.next)/2 {
		return 0, r.err
	}
	n, err := r.Reader.Read(buffer)
	if err != nil {
		if r.ends++; r.ends == 1 {
			r.Reset(r.next)
		}
	}
	return n, err
}

func TestPutFromNamesWhatItStored(t *testing.T) {
	j, s := savedRun(t, 0)
	for _, next := range [][]byte{prose(2, 3<<20), []byte("shrunk"), nil} {
		if ref := must(j.Pack().PutFrom(&restless{Reader: bytes.NewReader(prose(1, 2<<20)), next: next})); ref != events.RefTo(next) {
			t.Fatalf("got %v for %d bytes", ref, len(next))
		}
		s.add(next)
	}
	size := must(os.Stat(j.path(packName))).Size()
	if _, err := j.Pack().PutFrom(&restless{Reader: bytes.NewReader(prose(1, 2<<20)), next: prose(3, 3<<20), err: io.ErrUnexpectedEOF}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v", err)
	}
	must(j.Pack().PutFrom(bytes.NewReader(prose(2, 3<<20))))
	if must(os.Stat(j.path(packName))).Size() != size {
		t.Error("a failed or repeated put grew the pack")
	}
	check(t, s.step(j))
	s.wantRun(t, j.dir)
}

func TestSizeLimits(t *testing.T) {
	j, _ := savedRun(t, 0)
	sparse := closing(t, must(os.Create(j.path("sparse"))))
	check(t, sparse.Truncate(events.MaxFileSize+1))
	_, err := j.Pack().PutFrom(sparse)
	wantRefusal(t, err, refusal.Limit, "2 GiB")
	_, err = j.Pack().Open(events.Ref{Size: events.MaxFileSize + 1})
	wantRefusal(t, err, refusal.Limit, "2 GiB")
	_, err = j.Pack().Verify(t.Context(), []events.Ref{{Size: events.MaxFileSize + 1}})
	wantRefusal(t, err, refusal.Limit, "2 GiB")
	_, err = j.Pack().Read(events.Ref{Size: events.MaxDocument + 1})
	wantRefusal(t, err, refusal.Limit, "64 MiB")
}

// blockOf makes a block that claims to hold refs, whatever its data is.
func blockOf(raw []byte, refs ...events.Ref) []byte {
	packed := block.Compress(nil, raw)
	return append(headerOf(refs, int64(len(packed))), packed...)
}

func headerOf(refs []events.Ref, length int64) []byte {
	var rows []block.Row
	for _, ref := range refs {
		rows = append(rows, block.Whole(ref))
	}
	return block.Plain.NewHeader(rows, length, 0)
}

func packOf(parts ...[]byte) (*Pack, error) { return packWith(block.Plain, parts...) }

func packWith(layout *block.Layout, parts ...[]byte) (*Pack, error) {
	data := append([]byte(layout.Signature), bytes.Join(parts, nil)...)
	blocks, err := block.Scan(bytes.NewReader(data), int64(len(data)))
	return newPack(bytes.NewReader(data), int64(len(data)), blocks), err
}

// readers are the ways to a payload. Each gets a new pack, because a pack forgets bad copies.
var readers = map[string]func(*Pack, events.Ref) error{
	"Read": func(p *Pack, ref events.Ref) error {
		_, err := p.Read(ref)
		return err
	},
	"Open, read no further than the size": func(p *Pack, ref events.Ref) error {
		stream, err := p.Open(ref)
		if err == nil {
			defer stream.Close()
			_, err = io.CopyN(io.Discard, stream, ref.Size)
		}
		return err
	},
	"Verify": func(p *Pack, ref events.Ref) error {
		if lost := must(p.Verify(context.Background(), []events.Ref{ref, ref})); len(lost) == 1 {
			return lostPayload(lost[0])
		}
		return nil
	},
}

func TestAStrangersPack(t *testing.T) {
	if testing.Short() {
		t.Skip("it expands forgeries up to the limits")
	}
	wide := must(zstd.NewWriter(nil, zstd.WithWindowSize(16<<20), zstd.WithSingleSegment(false)))
	for _, size := range []int{200_000, block.MaxShared + 1} {
		data, other := prose(1, size), prose(2, size)
		ref := events.RefTo(data)
		right, wrong := blockOf(data, ref), blockOf(other, ref)
		shorter := events.Ref{SHA256: ref.SHA256, Size: ref.Size - 1}
		frame := wide.EncodeAll(data, nil)
		frame[5] = (30 - 10) << 3 // A window of 1 GiB.
		cases := map[string]struct {
			parts [][]byte
			found bool
		}{
			"honest":                    {[][]byte{right}, true},
			"absent":                    {nil, false},
			"wrong bytes":               {[][]byte{wrong}, false},
			"too few bytes":             {[][]byte{blockOf(data[1:], ref)}, false},
			"a lying size":              {[][]byte{blockOf(data, shorter)}, false},
			"a cut block":               {[][]byte{right[:len(right)-1]}, false},
			"a huge window":             {[][]byte{headerOf([]events.Ref{ref}, int64(len(frame))), frame}, false},
			"a shared block too large":  {[][]byte{blockOf(data, ref, events.Ref{Size: block.MaxShared})}, false},
			"a negative size":           {[][]byte{blockOf(data, events.Ref{Size: -1}, ref)}, false},
			"a wrong copy first":        {[][]byte{wrong, right}, true},
			"wrong copies all round":    {[][]byte{wrong, wrong, wrong, wrong, right, wrong}, true},
			"wrong copies after":        {[][]byte{right, wrong, wrong, wrong, wrong}, true},
			"a copy of a lying size":    {[][]byte{blockOf(data, shorter), right}, true},
			"a bomb behind the payload": {[][]byte{blockOf(append(bytes.Clone(data), make([]byte, 5<<20)...), ref)}, true},
			"a damaged unnamed block":   {[][]byte{flipAt(20)(blockOf(other, events.RefTo(other))), right}, true},
			"a length past the end":     {[][]byte{headerOf([]events.Ref{ref}, 1<<59), right}, true},
			"false magic":               {[][]byte{bytes.Repeat([]byte("ACBK"), 3000), {0}, right, []byte("ACB")}, true},
		}
		for name, c := range cases {
			for way, read := range readers {
				err := read(must(packOf(c.parts...)), ref)
				if (err == nil) != c.found || err != nil && refusal.As(err).Reason != refusal.Payload {
					t.Errorf("%s, %d bytes, %s: %v", name, size, way, err)
				}
			}
			if got, _ := must(packOf(c.parts...)).Size(ref.SHA256); c.found && got != ref.Size {
				t.Errorf("%s: Size is %d, want %d", name, got, ref.Size)
			}
		}
	}
}

func TestDamageSparesTheRestOfABlock(t *testing.T) {
	a, b, c := noise(1, 200_000), noise(2, 200_000), noise(3, 200_000)
	refs := []events.Ref{events.RefTo(a), events.RefTo(b), events.RefTo(c), emptyPayload, {SHA256: emptyPayload.SHA256, Size: -1}}
	p := must(packOf(flipAt(300_000)(blockOf(slices.Concat(a, b, c), refs[:3]...))))
	if lost := must(p.Verify(t.Context(), refs)); !slices.Equal(lost, []events.Ref{refs[1], refs[4]}) {
		t.Errorf("lost %v", lost)
	}
	if _, err := p.Put(a); !errors.Is(err, errReadOnly) {
		t.Errorf("Put: %v", err)
	}
}

func TestPackLimits(t *testing.T) {
	_, err := packOf(bytes.Repeat(append([]byte("ACBK\x00\x01"), make([]byte, 10)...), 200_000))
	wantRefusal(t, err, refusal.Limit, "false block headers")
	_, err = packOf(bytes.Repeat(headerOf([]events.Ref{{}}, 0), 250_001))
	wantRefusal(t, err, refusal.Limit, "250,000 blocks")
}

// A gauge counts the bytes read through it, or fails.
type gauge struct {
	io.ReaderAt
	bytes atomic.Int64
	err   error
}

func (g *gauge) ReadAt(buffer []byte, offset int64) (int, error) {
	if g.err != nil {
		return 0, g.err
	}
	g.bytes.Add(int64(len(buffer)))
	return g.ReaderAt.ReadAt(buffer, offset)
}

func TestEachBlockIsReadOnceAndDiskTroubleIsNoDamage(t *testing.T) {
	s := &sample{history: historyOf(1)}
	for i := range 100 {
		s.add(noise(byte(i), 50_000))
	}
	for way, read := range map[string]func(*Pack) error{
		"Verify": func(p *Pack) error {
			_, err := p.Verify(t.Context(), s.refs)
			return err
		},
		"Read": func(p *Pack) (err error) {
			for _, ref := range s.refs {
				_, err = p.Read(ref)
			}
			return err
		},
	} {
		r := closing(t, must(OpenRecording(s.export(t))))
		g := &gauge{ReaderAt: r.source, err: os.ErrPermission}
		p := newPack(g, math.MaxInt64, r.pack.blocks())
		if err := read(p); !errors.Is(err, os.ErrPermission) {
			t.Errorf("%s: %v", way, err)
		}
		g.err = nil
		check(t, read(p))
		if got := g.bytes.Load(); got < 5_000_000 || got > 5_100_000 {
			t.Errorf("%s read %d bytes for 5,000,000", way, got)
		}
	}
}

func TestTheCacheGrowsForReadersInSeveralPlaces(t *testing.T) {
	const places, each = 6, 20
	var blocks [][]byte
	var refs [places][]events.Ref
	for i := range places {
		raw := noise(byte(i), each*100_000)
		for data := range slices.Chunk(raw, 100_000) {
			refs[i] = append(refs[i], events.RefTo(data))
		}
		blocks = append(blocks, blockOf(raw, refs[i]...))
	}
	g := &gauge{ReaderAt: bytes.NewReader(append([]byte(block.Plain.Signature), bytes.Join(blocks, nil)...))}
	p := newPack(g, math.MaxInt64, must(packOf(blocks...)).blocks())
	for n := range places * each {
		must(p.Read(refs[n%places][n/places]))
	}
	if got, size := g.bytes.Load(), int64(places*len(blocks[0])); got > 3*size {
		t.Errorf("read %d bytes of a pack of %d", got, size)
	}
}
