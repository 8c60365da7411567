package patch

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Stat counts the lines that a change adds and removes. Those of a binary file are not counted.
type Stat struct {
	Added, Removed int
	Binary         bool
}

const (
	maxText = 4 << 20
	// sniffed is how much of a file is read to see whether the rest is worth reading.
	sniffed = 8000
)

// Preview is [PreviewChange] for a file that keeps its path.
func Preview(w io.Writer, store source.Opener, path string, before, after events.TreeEntry) (Stat, error) {
	return PreviewChange(w, store, source.Change{Path: path, Old: before, New: after})
}

type writer struct {
	source.Change
	// out keeps its first error for Flush.
	out     *bufio.Writer
	store   source.Opener
	preview bool
	stat    Stat
}

// version is one side of a change. The zero value is a file that does not exist.
type version struct {
	mode string
	ref  events.Ref
}

var modes = map[events.Kind]string{events.File: "100644", events.Executable: "100755", events.Symlink: "120000"}

func versionOf(entry events.TreeEntry) version {
	if mode, ok := modes[entry.Kind]; ok {
		return version{mode, entry.Ref}
	}
	return version{}
}

func (v version) exists() bool { return v.mode != "" }

func (w *writer) write() (Stat, error) {
	from, to := versionOf(w.Old), versionOf(w.New)
	if (w.Old.Kind == events.Symlink) != (w.New.Kind == events.Symlink) {
		// Git knows a change between a file and a link only as a deletion and a creation.
		if err := w.change(from, version{}); err != nil {
			return Stat{}, err
		}
		from = version{}
	}
	if err := w.change(from, to); err != nil {
		return Stat{}, err
	}
	return w.stat, w.out.Flush()
}

func (w *writer) change(from, to version) error {
	if from == to && w.RenamedFrom == "" {
		return nil
	}
	fmt.Fprintf(w.out, "diff --git %s %s\n", w.name("a/"+w.OldPath()), w.name("b/"+w.Path))
	switch {
	case !from.exists():
		fmt.Fprintf(w.out, "new file mode %s\n", to.mode)
	case !to.exists():
		fmt.Fprintf(w.out, "deleted file mode %s\n", from.mode)
	case from.mode != to.mode:
		fmt.Fprintf(w.out, "old mode %s\nnew mode %s\n", from.mode, to.mode)
	}
	if w.RenamedFrom != "" {
		fmt.Fprintf(w.out, "rename from %s\nrename to %s\n", w.name(w.RenamedFrom), w.name(w.Path))
	}
	if from.ref == to.ref {
		return nil
	}
	if max(from.ref.Size, to.ref.Size) > maxText {
		return w.binary(from, to, "Large")
	}
	var texts [2]string
	for i, side := range []version{from, to} {
		text, isText, err := readText(w.store, side)
		if err != nil {
			return err
		}
		if !isText {
			return w.binary(from, to, "Binary")
		}
		texts[i] = text
	}
	if !w.preview {
		w.index(from, to, textID(from, texts[0]), textID(to, texts[1]))
	}
	if texts[0] != texts[1] {
		fmt.Fprintf(w.out, "--- %s\n+++ %s\n", w.label("a/"+w.OldPath(), from), w.label("b/"+w.Path, to))
		w.hunks(texts[0], texts[1])
	}
	return nil
}

func (w *writer) index(from, to version, fromID, toID string) {
	fmt.Fprintf(w.out, "index %s..%s", fromID, toID)
	if from.mode == to.mode {
		_, _ = w.out.WriteString(" " + to.mode)
	}
	_ = w.out.WriteByte('\n')
}

// readText returns the content of v, unless it is binary.
func readText(store source.Opener, v version) (text string, isText bool, err error) {
	if !v.exists() {
		return "", true, nil
	}
	content, err := store.Open(v.ref)
	if err != nil {
		return "", false, err
	}
	defer content.Close()
	var data bytes.Buffer
	_, err = data.ReadFrom(io.LimitReader(content, sniffed))
	if err == nil && bytes.IndexByte(data.Bytes(), 0) < 0 {
		_, err = data.ReadFrom(content)
	}
	return data.String(), bytes.IndexByte(data.Bytes(), 0) < 0, err
}

// copy streams the content of v.
func (w *writer) copy(dst io.Writer, v version) error {
	if !v.exists() {
		return nil
	}
	content, err := w.store.Open(v.ref)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, content)
	return errors.Join(err, content.Close())
}
