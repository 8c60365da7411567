package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

type memory map[events.Ref]string

var errLost = errors.New("lost")

// Open fails at the end of a payload that was cut or changed, as a pack does.
func (m memory) Open(ref events.Ref) (io.ReadCloser, error) {
	var content io.Reader = strings.NewReader(m[ref])
	if events.RefTo([]byte(m[ref])) != ref {
		content = io.MultiReader(content, iotest.ErrReader(errLost))
	}
	return io.NopCloser(content), nil
}

type file struct {
	Kind    events.Kind
	Content string
}

func (m memory) put(f file) events.TreeEntry {
	if f.Kind == 0 {
		return events.TreeEntry{}
	}
	ref := events.RefTo([]byte(f.Content))
	m[ref] = f.Content
	return events.TreeEntry{Kind: f.Kind, Ref: ref}
}

func plain(content string) file { return file{events.File, content} }

func TestPreview(t *testing.T) {
	const header = "diff --git a/é b/é\n"
	for _, c := range []struct {
		before, after file
		want          string
		stat          Stat
	}{
		{plain("a"), plain("a"), "", Stat{}},
		{file{}, file{Kind: events.Directory}, "", Stat{}},
		{file{Kind: events.Directory}, plain(""), header + "new file mode 100644\n", Stat{}},
		{plain("\x00"), file{events.Executable, "\x00"}, header + "old mode 100644\nnew mode 100755\n", Stat{}},
		{plain("1\n2\n3\n4\n5\n"), plain("1\n2\n3\n4\nx\ny"),
			header + "--- a/é\n+++ b/é\n@@ -2,4 +2,5 @@\n 2\n 3\n 4\n-5\n+x\n+y\n\\ No newline at end of file\n", Stat{Added: 2, Removed: 1}},
		{plain("a\n"), file{}, header + "deleted file mode 100644\n--- a/é\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", Stat{Removed: 1}},
		{plain("a"), plain("a\x00"), header + "Binary file: 1 byte -> 2 bytes\n", Stat{Binary: true}},
	} {
		var out strings.Builder
		store := memory{}
		stat, err := Preview(&out, store, "é", store.put(c.before), store.put(c.after))
		if err != nil || out.String() != c.want || stat != c.stat {
			t.Errorf("%q to %q: %+v, %v\n%s", c.before, c.after, stat, err, &out)
		}
	}
}

func TestOnlyWriteReadsABinaryFileWhole(t *testing.T) {
	for _, content := range []string{strings.Repeat("\x00", 3*sniffed), strings.Repeat("a", maxText+1)} {
		store := memory{}
		entry := store.put(plain(content))
		store[entry.Ref] = content[:2*sniffed]
		if stat, err := Preview(io.Discard, store, "f", events.TreeEntry{}, entry); err != nil || !stat.Binary {
			t.Errorf("Preview = %+v, %v", stat, err)
		}
		if _, err := WriteChange(io.Discard, store, source.Change{Path: "f", Old: events.TreeEntry{}, New: entry}); !errors.Is(err, errLost) {
			t.Errorf("Write: %v", err)
		}
	}
}

func TestErrorsPassThrough(t *testing.T) {
	store := memory{}
	entry := store.put(plain("text"))
	reader, writer := io.Pipe()
	reader.Close()
	if _, err := WriteChange(writer, store, source.Change{Path: "f", Old: entry, New: events.TreeEntry{}}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a closed output: %v", err)
	}
	var out bytes.Buffer
	if _, err := WriteChange(&out, memory{}, source.Change{Path: "f", Old: entry, New: events.TreeEntry{}}); !errors.Is(err, errLost) || out.Len() > 0 {
		t.Errorf("a lost payload: %v, %q", err, &out)
	}
}

// scattered returns numbered lines, and the same with every tenth changed.
func scattered(lines int) (before, after file) {
	var text strings.Builder
	for n := range lines {
		fmt.Fprintf(&text, "line %d\n", n)
	}
	return plain(text.String()), plain(strings.ReplaceAll(text.String(), "0\n", "0 changed\n"))
}

func TestManyEditsAreCountedExactly(t *testing.T) {
	store := memory{}
	before, after := scattered(5000)
	if stat, err := WriteChange(io.Discard, store, source.Change{Path: "f", Old: store.put(before), New: store.put(after)}); err != nil || stat != (Stat{Added: 500, Removed: 500}) {
		t.Errorf("Write = %+v, %v", stat, err)
	}
}

func BenchmarkWrite(b *testing.B) {
	before, after := scattered(300_000)
	for name, sides := range map[string][2]file{
		"scattered edits": {before, after},
		"empty lines":     {plain(strings.Repeat("\n", maxText)), plain(strings.Repeat(strings.Repeat("\n", 9999)+"a", 400))},
	} {
		store := memory{}
		from, to := store.put(sides[0]), store.put(sides[1])
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := WriteChange(io.Discard, store, source.Change{Path: "f", Old: from, New: to}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
