package ui

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// Changes are changed files, with the means to write the patch of each. A tree may have a million files, so each
// form of them is written one change at a time.
type Changes interface {
	Each(ctx context.Context, visit func(engine.Change) error) error
	Patch(w io.Writer, change engine.Change) (engine.DiffStat, error)
	Preview(w io.Writer, change engine.Change) (engine.DiffStat, error)
	Converted(changes []engine.Change) ([]string, error)
}

// Diff is the [Changes] between two points of a history, in the files that match the globs if there are any.
type Diff struct {
	*engine.History
	From, To engine.Point
	Globs    []string
	// Renames joins a deletion and a creation that are one file's.
	Renames bool
}

// DiffAt is what an event or a tool step changed.
func DiffAt(history *engine.History, point engine.Point) Diff {
	return Diff{History: history, From: history.Since(point), To: point}
}

// Each visits the changes in order.
func (d Diff) Each(ctx context.Context, visit func(engine.Change) error) error {
	walk := d.WalkChanges
	if d.Renames {
		walk = d.WalkRenames
	}
	_, err := walk(ctx, d.From, d.To, d.Globs, visit)
	return err
}

// Converted returns those of the changes' paths that Git converts.
func (d Diff) Converted(changes []engine.Change) ([]string, error) {
	return d.History.Converted(d.From, changes)
}

// Print is [PrintChanges], with renames.
func (d Diff) Print(ctx context.Context, out *term.Stream) error {
	d.Renames = true
	return PrintChanges(ctx, out, d)
}

// PrintChanges shows people the patch, or says that there is none.
func PrintChanges(ctx context.Context, out *term.Stream, changes Changes) error {
	count, err := PreviewChanges(ctx, out, changes)
	if err == nil && count == 0 {
		out.Printf("No file changed.\n")
	}
	return err
}

// PreviewChanges prints the patch coloured and escaped, and returns the number of files in it.
func PreviewChanges(ctx context.Context, out *term.Stream, changes Changes) (count int, err error) {
	lines := PatchLines(out)
	count, err = WritePreview(ctx, lines, changes)
	return count, errors.Join(err, lines.Close())
}

// WritePreview writes the patch without the bytes of binary files, and returns the number of files in it.
func WritePreview(ctx context.Context, out io.Writer, changes Changes) (count int, err error) {
	err = changes.Each(ctx, func(change engine.Change) error {
		count++
		_, err := changes.Preview(out, change)
		return err
	})
	return count, err
}

// PatchLines returns a writer that colours and escapes a patch.
func PatchLines(out *term.Stream) io.WriteCloser {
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

// ChangeJSON is a change as scripts see it.
type ChangeJSON struct {
	PathJSON
	Change string `json:"change"`
	// RenamedFrom is the path that a renamed file had.
	RenamedFrom string `json:"renamed_from,omitempty"`
	Added       int    `json:"added"`
	Removed     int    `json:"removed"`
	Binary      bool   `json:"binary"`
	// Patch is for reading. Exact bytes come without --json.
	Patch string `json:"patch,omitempty"`
}

// AddChanges adds the member "changes" to an answer.
func AddChanges(ctx context.Context, answer *JSONObject, changes Changes, withPatch bool) error {
	return answer.List("changes", func(add AddObject) error {
		return changes.Each(ctx, func(change engine.Change) error {
			var patch strings.Builder // A preview gives a huge file one line, so this stays small.
			to := io.Discard
			if withPatch {
				to = &patch
			}
			stat, err := changes.Preview(to, change)
			if err != nil {
				return err
			}
			return add(Structure(ChangeJSON{PathToJSON(change.Path), ChangeKind(change), change.RenamedFrom, stat.Added, stat.Removed, stat.Binary, patch.String()}))
		})
	})
}

// ChangeKind is "added", "deleted", "renamed" or "changed".
func ChangeKind(change engine.Change) string {
	switch {
	case change.RenamedFrom != "":
		return "renamed"
	case change.Old.Kind == 0:
		return "added"
	case change.New.Kind == 0:
		return "deleted"
	}
	return "changed"
}

// applyVerbatim applies a patch to the current folder from outside it, where no repository or attribute has a say.
const applyVerbatim = `git -C / --git-dir=/dev/null apply --unsafe-paths --directory="$(pwd -P)"`

// WriteExact writes the patch that `git apply` accepts, and warns of what may keep it from doing so.
func WriteExact(ctx context.Context, out io.Writer, changes Changes, warn func(string)) error {
	const examined, shown = 10_000, 5
	var first []engine.Change
	buffered := bufio.NewWriter(out)
	err := changes.Each(ctx, func(change engine.Change) error {
		if len(first) < examined {
			first = append(first, change)
		}
		_, err := changes.Patch(buffered, change)
		return err
	})
	if err != nil {
		return err
	}
	converted, err := changes.Converted(first)
	if len(converted) > 0 {
		warn(fmt.Sprintf("the patch is of exact bytes, and .gitattributes has Git convert %s first (by LFS or another filter, ident or an encoding), "+
			"such as %s. So `git apply` may reject it. At the top of the project, pipe it into this instead:\n  %s",
			Plural(len(converted), "file"), strings.Join(converted[:min(len(converted), shown)], ", "), applyVerbatim))
	}
	return errors.Join(err, buffered.Flush())
}

// PrintStat counts the lines added and removed in each file.
func PrintStat(ctx context.Context, out *term.Stream, changes Changes) error {
	var files, added, removed int
	err := changes.Each(ctx, func(change engine.Change) error {
		stat, err := changes.Preview(io.Discard, change)
		if err != nil {
			return err
		}
		files, added, removed = files+1, added+stat.Added, removed+stat.Removed
		counts := out.Paint(term.Green, term.Safe(fmt.Sprintf("%+7d", stat.Added))) + out.Paint(term.Red, term.Safe(fmt.Sprintf("%7s", fmt.Sprint("-", stat.Removed))))
		if stat.Binary {
			counts = "        binary"
		}
		name := change.Path
		if change.RenamedFrom != "" {
			name = change.RenamedFrom + " => " + name
		}
		out.Printf("%s  %-7s  %s\n", counts, ChangeKind(change), name)
		return out.Failure()
	})
	if err == nil {
		out.Printf("%s changed, %s added, %d removed\n", Plural(files, "file"), Plural(added, "line"), removed)
	}
	return err
}
