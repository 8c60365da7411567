package blame

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/events"
)

// By says where a line came from.
type By string

// The origins of a line.
const (
	Agent   By = "agent"
	Outside By = "outside"
	Earlier By = "earlier"
)

// Author is who wrote a line. Turn and At are set for an agent.
type Author struct {
	By   By
	Turn *catalog.Turn
	// At is the position of the call within its run, or that of the turn if no step shows the change.
	At string
}

// Line is a line of the file as it is now, without its line end.
type Line struct {
	Text string
	Author
}

var outside, earlier = &Author{By: Outside}, &Author{By: Earlier}

// maxSize is the size of the largest version that is compared by lines.
const maxSize = 16 << 20

// File blames the lines of content, which the file at path holds now. The turns are all that there are, newest first.
func File(ctx context.Context, turns []catalog.Turn, path string, content []byte) ([]Line, error) {
	if len(content) > maxSize || bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s is binary or larger than 16 MiB, so it has no lines to blame; `autocode log` shows the turns that changed it", path)
	}
	t := &tracer{ctx: ctx, turns: turns, texts: map[string]string{}, versions: map[events.Ref][]string{{}: nil}, authors: map[events.Ref][]*Author{{}: nil}, removed: map[string]*Author{}}
	now := t.addVersion(content)
	latest, recorded, err := t.trace(path, time.Time{})
	if err != nil {
		return nil, err
	}
	if recorded {
		t.derive(latest, now, outside)
	} else {
		t.derive(latest, now, earlier)
	}
	lines := make([]Line, len(t.versions[now]))
	for n, text := range t.versions[now] {
		lines[n] = Line{text, *t.authors[now][n]}
	}
	return lines, nil
}

// A tracer works out the authors of each version of a file, and of the files that it was renamed from.
type tracer struct {
	ctx   context.Context
	turns []catalog.Turn
	// texts holds each distinct line once, since most versions share most of theirs.
	texts    map[string]string
	versions map[events.Ref][]string
	authors  map[events.Ref][]*Author
	// removed holds the author of each line that some change took away.
	removed map[string]*Author
}

// addVersion splits content into lines. A change of line ends alone gives no line a new author.
func (t *tracer) addVersion(content []byte) events.Ref {
	var lines []string
	for line := range bytes.Lines(content) {
		line = bytes.TrimRight(line, "\r\n")
		text, known := t.texts[string(line)]
		if !known {
			text = string(line)
			t.texts[text] = text
		}
		lines = append(lines, text)
	}
	ref := events.RefTo(content)
	t.versions[ref] = lines
	return ref
}

// trace gives authors to the versions of a path, up to a time unless that is zero. It returns the
// latest version in this worktree, and whether anything at all was recorded here.
func (t *tracer) trace(path string, until time.Time) (latest events.Ref, recorded bool, err error) {
	if latest, recorded, err = t.firstVersion(path); err != nil {
		return latest, recorded, err
	}
	t.derive(events.Ref{}, latest, earlier)
	changes, err := t.changesOf(path, until)
	for _, change := range changes {
		if change.renamedFrom != "" {
			if latest, _, err = t.trace(change.renamedFrom, change.time); err != nil {
				break
			}
		}
		t.derive(latest, change.from, outside)
		if t.derive(change.from, change.to, change.author); change.author.Turn.Here {
			latest = change.to
		}
	}
	return latest, recorded, err
}

// derive gives authors to a version that has none yet: those of the version before it, and author for the lines that are new.
func (t *tracer) derive(from, to events.Ref, author *Author) {
	if _, seen := t.authors[to]; seen {
		return
	}
	before, lines, was := t.versions[from], t.versions[to], t.authors[from]
	authors, kept := make([]*Author, 0, len(lines)), 0
	for _, edit := range patch.Compare(before, lines) {
		authors, kept = append(authors, was[kept:edit.Start]...), edit.End
		for _, line := range lines[edit.ReplStart:edit.ReplEnd] {
			// An undo that merges makes a version that is new, from lines that are not.
			if original := t.removed[line]; original != nil && author.Turn != nil && author.Turn.Agent == events.ProviderAutoCode {
				authors = append(authors, original)
			} else {
				authors = append(authors, author)
			}
		}
		for n := edit.Start; n < edit.End; n++ {
			t.removed[before[n]] = was[n]
		}
	}
	t.authors[to] = append(authors, was[kept:]...)
}
