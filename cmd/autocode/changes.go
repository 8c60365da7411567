package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// A diff is the changes between two points of a history, in the files that match the globs if there are any.
// A tree may have a million files, so each form of it is written one change at a time.
type diff struct {
	history  *engine.History
	from, to engine.Point
	globs    []string
}

// diffAt is what an event or a tool step changed.
func diffAt(history *engine.History, point engine.Point) diff {
	return diff{history: history, from: history.Since(point), to: point}
}

func (d diff) each(ctx context.Context, visit func(engine.Change) error) error {
	_, err := d.history.WalkChanges(ctx, d.from, d.to, d.globs, visit)
	return err
}

// print shows people the patch, or says that there is none.
func (d diff) print(ctx context.Context, out *term.Stream) error {
	count, err := d.preview(ctx, out)
	if err == nil && count == 0 {
		out.Printf("No file changed.\n")
	}
	return err
}

// preview prints the patch coloured and escaped, and returns the number of files in it.
func (d diff) preview(ctx context.Context, out *term.Stream) (count int, err error) {
	lines := patchLines(out)
	err = d.each(ctx, func(change engine.Change) error {
		count++
		_, err := d.history.Preview(lines, change)
		return err
	})
	return count, errors.Join(err, lines.Close())
}

// patchLines returns a writer that colours and escapes a patch.
func patchLines(out *term.Stream) io.WriteCloser {
	inHeader := false
	return out.Lines("", func(line []byte) term.Style {
		switch {
		case bytes.HasPrefix(line, []byte("@@")):
			inHeader = false
			return term.Cyan
		case inHeader || bytes.HasPrefix(line, []byte("diff ")):
			inHeader = true
			return term.Bold
		case bytes.HasPrefix(line, []byte("+")):
			return term.Green
		case bytes.HasPrefix(line, []byte("-")):
			return term.Red
		}
		return term.Plain
	})
}

type changeJSON struct {
	pathJSON
	Change  string `json:"change"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary"`
	// Patch is for reading. Exact bytes come without --json.
	Patch string `json:"patch,omitempty"`
}

// addTo adds the member "changes" to an answer.
func (d diff) addTo(ctx context.Context, answer *jsonObject, withPatch bool) error {
	return answer.list("changes", func(add addObject) error {
		return d.each(ctx, func(change engine.Change) error {
			var patch strings.Builder // A preview gives a huge file one line, so this stays small.
			to := io.Discard
			if withPatch {
				to = &patch
			}
			stat, err := d.history.Preview(to, change)
			if err != nil {
				return err
			}
			return add(structure(changeJSON{pathToJSON(change.Path), changeKind(change), stat.Added, stat.Removed, stat.Binary, patch.String()}))
		})
	})
}

func changeKind(change engine.Change) string {
	switch {
	case change.Old.Kind == 0:
		return "added"
	case change.New.Kind == 0:
		return "deleted"
	}
	return "changed"
}
