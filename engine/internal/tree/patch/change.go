package patch

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// WriteChange writes the part of a patch that makes a change, which may be a rename. A zero entry
// or a directory means that there is no such file. If nothing differs, nothing is written.
func WriteChange(w io.Writer, store source.Opener, c source.Change) (Stat, error) {
	return (&writer{out: bufio.NewWriter(w), store: store, Change: c}).write()
}

// PreviewChange is [WriteChange] for people. A binary file takes one line after its header, and is not read whole.
func PreviewChange(w io.Writer, store source.Opener, c source.Change) (Stat, error) {
	return (&writer{out: bufio.NewWriter(w), store: store, Change: c, preview: true}).write()
}

// Edits returns the stretches of lines that the change replaced. A binary file has none.
func Edits(store source.Opener, c source.Change) ([]lcs.Diff, error) {
	before, oldIsText, err := Lines(store, c.Old)
	if err != nil {
		return nil, err
	}
	after, newIsText, err := Lines(store, c.New)
	if err != nil || !oldIsText || !newIsText {
		return nil, err
	}
	return Compare(before, after), nil
}

// Lines returns a file's lines with their ends, unless it is binary. An absent file has no lines.
func Lines(store source.Opener, entry events.TreeEntry) (lines []string, isText bool, err error) {
	if versionOf(entry).ref.Size > maxText {
		return nil, false, nil
	}
	text, isText, err := readText(store, versionOf(entry))
	if err != nil || !isText {
		return nil, false, err
	}
	return slices.Collect(strings.Lines(text)), true, nil
}
