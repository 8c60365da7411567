package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func TestARecordingReadsBackAndIsReproducible(t *testing.T) {
	s := smallSample(300)
	s.add(nil, prose(1, 3000), prose(2, 2<<20), prose(3, 2<<20+1), noise(4, 100), prose(5, 5<<20), prose(6, 1<<20), prose(7, 1<<20+1))
	dir := s.export(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 5} {
		runtime.GOMAXPROCS(procs)
		if !maps.Equal(filesIn(dir), filesIn(s.export(t))) {
			t.Errorf("other bytes with %d threads", procs)
		}
	}
	files := filesIn(dir)
	want := fmt.Sprintf(`{"events":300,"head":"%s","kind":"autocode-recording","version":1}`+"\n", s.history[299].Hash())
	if len(files) != 3 || files[manifestName] != want {
		t.Fatalf("%d files, and the manifest %q", len(files), files[manifestName])
	}
	t.Chdir(dir)
	for _, r := range []*Recording{must(OpenRecording(dir)), must(OpenRecording(manifestName)), must(OpenRecordingFS(sequential{os.DirFS(dir)}))} {
		s.wantEvents(t, closing(t, r).Events())
		s.wantPayloads(t, r.Pack())
		if r.Digest() != events.Sum([]byte(want)) || r.Digest() != DigestOf(s.history) {
			t.Error("wrong digest")
		}
	}
}

// sequential has files without ReadAt, as an archive does.
type sequential struct{ fs.FS }

func (s sequential) Open(name string) (fs.File, error) {
	file, err := s.FS.Open(name)
	return struct{ fs.File }{file}, err
}

func TestLinesStayVerbatim(t *testing.T) {
	s := &sample{history: historyOf(1)}
	s.history[0] = must(events.Newest().Decode(slices.Concat([]byte(` { "ext": {"a": 1}, `), s.history[0].Line[1:], []byte(" \r"))))
	j, _ := replayRun(t, t.TempDir(), s)
	s.wantImported(t, j)
}

func around(before, after string) func([]byte) []byte {
	return func(data []byte) []byte { return []byte(before + string(data) + after) }
}

func becoming(text string) func([]byte) []byte {
	return func([]byte) []byte { return []byte(text) }
}

func keepingLines(numbers ...int) func([]byte) []byte {
	return func(data []byte) (kept []byte) {
		lines := bytes.SplitAfter(data, []byte("\n"))
		for _, n := range numbers {
			kept = append(kept, lines[n-1]...)
		}
		return kept
	}
}

func TestOrdinaryFormsOfARecording(t *testing.T) {
	s := smallSample(3)
	for name, change := range map[string]func([]byte) []byte{
		"CRLF":            replacing("\n", "\r\n"),
		"byte-order mark": around(utf8BOM, ""),
		"UTF-16": func(data []byte) []byte {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data))
		},
		"no last newline": bytes.TrimSpace,
		"blank lines":     around("", "\n \t\r\n\n"),
		"other spellings": replacing(`"autocode-recording","version":1}`, "\"autocode\\u002drecording\",\n\t\"version\" : 1.0\n}"),
	} {
		dir := s.export(t)
		rewrite(t, filepath.Join(dir, manifestName), change)
		rewrite(t, filepath.Join(dir, eventsName), change)
		r, err := OpenRecording(dir)
		if err != nil || closing(t, r).Digest() != DigestOf(s.history) {
			t.Fatalf("%s: %v", name, err)
		}
		s.wantEvents(t, r.Events())
	}
}

func TestRefusedRecordings(t *testing.T) {
	s := smallSample(3)
	intact := s.export(t)
	source := func(seq int) string { return s.history[seq-1].Data.(*events.SourceEdited).Source.String() }
	for _, c := range []struct {
		file   string
		change func([]byte) []byte
		reason refusal.Reason
		seq    int
		words  string
	}{
		{manifestName, becoming(`{"version":"x","dispatches":[],"kind":"autocode-replay"}`), refusal.Format, 0, "another tool's format"},
		{manifestName, replacing("autocode-recording", "other"), refusal.Format, 0, `its kind is "other"`},
		{manifestName, replacing(`"version":1`, `"version":2,"more":1`), refusal.Format, 0, "version 2"},
		{manifestName, replacing(`"version":1`, `"version":"1"`), refusal.Format, 0, "wrong type"},
		{manifestName, replacing(`"version":1`, `"version":1,"version":1`), refusal.Format, 0, "repeated key"},
		{manifestName, replacing(`"version":1`, `"version":1,"more":1`), refusal.Format, 0, "unknown key"},
		{manifestName, replacing(`,"version":1`, ""), refusal.Format, 0, "missing key"},
		{manifestName, replacing(`"kind"`, `"Kind"`), refusal.Format, 0, "unknown key"},
		{manifestName, replacing(`:3,`, `:0,`), refusal.Format, 0, "no count"},
		{manifestName, replacing(`:3,`, `:3.5,`), refusal.Format, 0, "no count"},
		{manifestName, replacing(`:3,`, `:1000001,`), refusal.Limit, 0, "1,000,000 events"},
		{manifestName, replacing(`:3,`, `:2,`), refusal.Format, 3, "goes on after"},
		{manifestName, becoming(""), refusal.Format, 0, "empty"},
		{manifestName, around("", "{}"), refusal.Format, 0, "invalid JSON"},
		{manifestName, around("", strings.Repeat(" ", maxManifest)), refusal.Limit, 0, "16 MiB"},
		{eventsName, keepingLines(1, 2), refusal.Format, 3, "has 2 events"},
		{eventsName, keepingLines(1, 3, 2), refusal.Format, 2, "reordered"},
		{eventsName, replacing(source(1), source(2)), refusal.Format, 2, "chain is broken"},
		{eventsName, replacing(source(3), source(2)), refusal.Format, 3, "last event"},
		{eventsName, replacing("source.edited", "source.lost"), refusal.Format, 1, "unknown type"},
		{eventsName, replacing("\n", "\n\n"), refusal.Format, 2, "blank"},
		{eventsName, around(strings.Repeat(" ", events.MaxEventLine), ""), refusal.Limit, 1, "8 MiB"},
		{eventsName, around("", strings.Repeat("          \n", 1<<20)), refusal.Limit, 0, "blank lines"},
		{packName, becoming("version 1 of a pointer to a large file"), refusal.Payload, 0, "does not start as a pack"},
	} {
		dir := copyOf(t, intact)
		rewrite(t, filepath.Join(dir, c.file), c.change)
		_, err := OpenRecording(dir)
		wantRefusal(t, err, c.reason, c.words)
		if refused := refusal.As(err); refused.Seq != c.seq || refused.Hint == "" {
			t.Errorf("%v: want event %d and a hint", err, c.seq)
		}
	}
	_, err := OpenRecording(filepath.Join(intact, eventsName))
	wantRefusal(t, err, refusal.Format, "is not a recording")
	if _, err := OpenRecording(filepath.Join(intact, "typo")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a path that does not exist: %v", err)
	}
}

func TestTheEarliestBadEventIsTheOneRefused(t *testing.T) {
	lines := linesOf(historyOf(1000))
	for _, seq := range []int{1000, 641, 640, 65, 1} {
		lines[seq-1] = []byte("{")
		err := new(chain).extend(lines)
		wantRefusal(t, err, refusal.Format, "cannot be read")
		if refused := refusal.As(err); refused.Seq != seq {
			t.Errorf("refused event %d, want %d", refused.Seq, seq)
		}
	}
}

func TestARefusedExportLeavesNothing(t *testing.T) {
	s, root := smallSample(3), t.TempDir()
	dir := filepath.Join(root, "parent", "recording")
	giving := func(change func([]byte) []byte) func(events.Ref) (io.ReadCloser, error) {
		return func(ref events.Ref) (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(change(bytes.Clone(s.payloads[ref])))), nil
		}
	}
	for _, change := range []func([]byte) []byte{flipAt(1), around("", "longer"), becoming("")} {
		_, err := writeFormat1(t.Context(), dir, s.history, s.refs, giving(change))
		wantRefusal(t, err, refusal.Payload, s.refs[0].SHA256.String())
	}
	_, err := writeFormat1(t.Context(), dir, s.history, []events.Ref{{}}, s.open)
	wantRefusal(t, err, refusal.Payload, "missing")
	_, err = writeFormat1(t.Context(), dir, s.history[1:], s.refs, s.open)
	wantRefusal(t, err, refusal.Format, "events were lost")
	_, err = writeFormat1(t.Context(), dir, nil, nil, s.open)
	wantRefusal(t, err, refusal.Incomplete, "no events")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := writeFormat1(ctx, dir, s.history, s.refs, giving(func(data []byte) []byte { cancel(); return data })); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if left := must(os.ReadDir(root)); len(left) > 0 {
		t.Fatalf("left %v", left)
	}

	empty, dangling := t.TempDir(), filepath.Join(root, "link")
	check(t, os.Symlink("nowhere", dangling))
	for _, taken := range []string{empty, dangling, dangling + "/"} {
		_, err := writeFormat1(t.Context(), taken, s.history, s.refs, s.open)
		wantRefusal(t, err, refusal.Destination, "already exists")
		must(os.Lstat(filepath.Clean(taken)))
	}
}
