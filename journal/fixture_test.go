package journal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must panics, which fails the test with the line at fault.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantRefusal(t testing.TB, err error, reason refusal.Reason, words string) {
	t.Helper()
	refused := refusal.As(err)
	if refused == nil || refused.Reason != reason || !strings.Contains(refused.Message, words) {
		t.Fatalf("got %v, want a %s refusal with %q", err, reason, words)
	}
}

// noise does not compress, and prose does.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func prose(seed, size int) []byte {
	line := fmt.Appendf(nil, "this is a line of the text numbered %d\n", seed)
	return bytes.Repeat(line, size/len(line)+1)[:size]
}

func edit(n int) events.Data { return &events.SourceEdited{Source: events.Sum(fmt.Append(nil, n))} }

func historyOf(count int) []events.Event {
	var history []events.Event
	for seq := 1; seq <= count; seq++ {
		history = append(history, must(events.Newest().New(seq, headOf(history), noon, edit(seq))))
	}
	return history
}

// A sample is the contents that a run or recording should have.
type sample struct {
	history  []events.Event
	refs     []events.Ref
	payloads map[events.Ref][]byte
}

func (s *sample) add(payloads ...[]byte) {
	if s.payloads == nil {
		s.payloads = map[events.Ref][]byte{}
	}
	for _, data := range payloads {
		ref := events.RefTo(data)
		s.refs, s.payloads[ref] = append(s.refs, ref), data
	}
}

// step puts the payloads and appends an event. The sample gains only what was acknowledged.
func (s *sample) step(j *Journal, payloads ...[]byte) error {
	for _, data := range payloads {
		if _, err := j.Pack().Put(data); err != nil {
			return err
		}
	}
	event, err := j.Append(noon, edit(len(j.Events())+1))
	if err == nil {
		s.history = append(s.history, event)
		s.add(payloads...)
	}
	return err
}

func (s *sample) open(ref events.Ref) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(s.payloads[ref])), nil
}

func (s *sample) export(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "recording")
	must(writeFormat1(t.Context(), dir, s.history, s.refs, s.open))
	return dir
}

func (s *sample) wantEvents(t testing.TB, got []events.Event) {
	t.Helper()
	if !slices.EqualFunc(linesOf(got), linesOf(s.history), bytes.Equal) {
		t.Fatalf("got %d events that are not the %d expected", len(got), len(s.history))
	}
}

func (s *sample) wantPayloads(t testing.TB, p *Pack) {
	t.Helper()
	if lost := must(p.Verify(t.Context(), s.refs)); len(lost) > 0 {
		t.Fatalf("lost %v", lost)
	}
	for ref, want := range s.payloads {
		if size, ok := p.Size(ref.SHA256); !ok || size != ref.Size {
			t.Fatalf("Size(%v) = %d, %t", ref, size, ok)
		}
		if !bytes.Equal(must(p.Read(ref)), want) || !bytes.Equal(must(streamed(p, ref)), want) {
			t.Fatalf("wrong bytes for %v", ref)
		}
	}
}

func streamed(p *Pack, ref events.Ref) ([]byte, error) {
	stream, err := p.Open(ref)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

func smallSample(count int) *sample {
	s := &sample{history: historyOf(count)}
	s.add(prose(1, 3000), noise(2, 500), []byte("short"))
	return s
}

func closing[T io.Closer](t testing.TB, value T) T {
	t.Cleanup(func() { check(t, value.Close()) })
	return value
}

// savedRun makes a run of some events, each with a block of its own.
func savedRun(t testing.TB, count int) (*Journal, *sample) {
	t.Helper()
	j, s := closing(t, must(Create(t.TempDir(), Options{}))), &sample{}
	for i := range count {
		check(t, s.step(j, prose(i, 2000), noise(byte(i), 300)))
	}
	return j, s
}

func (s *sample) wantRun(t testing.TB, dir string) *Journal {
	t.Helper()
	j := closing(t, must(Open(dir)))
	s.wantEvents(t, j.Events())
	s.wantPayloads(t, j.Pack())
	return j
}

func rewrite(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	check(t, os.WriteFile(path, change(must(os.ReadFile(path))), 0o600))
}

func flipAt(offset int64) func([]byte) []byte {
	return func(data []byte) []byte {
		data[offset] ^= 0x55
		return data
	}
}

func replacing(from, to string) func([]byte) []byte {
	return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(from), []byte(to)) }
}

func filesIn(dir string) map[string]string {
	files := map[string]string{}
	for _, entry := range must(os.ReadDir(dir)) {
		files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
	}
	return files
}

func copyOf(t testing.TB, dir string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "copy")
	check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// writeFormat1 writes a recording whose payloads have no earlier versions.
func writeFormat1(ctx context.Context, dir string, history []events.Event, refs []events.Ref, open func(events.Ref) (io.ReadCloser, error)) (events.Digest, error) {
	var payloads []Payload
	for _, ref := range refs {
		payloads = append(payloads, Payload{Ref: ref})
	}
	return WriteRecording(ctx, dir, history, payloads, open, Options{})
}

const utf8BOM = "\ufeff"
