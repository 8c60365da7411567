package blame

import (
	"bytes"
	"context"
	"fmt"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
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

// Author is who wrote a line. The fields after By are set for an agent.
type Author struct {
	By   By
	Turn *catalog.Turn
	// Position is that of the call, or of the turn if no step shows the change.
	Position history.Position
	// Doubtful says that someone else may have written the line while the call ran.
	Doubtful bool
}

// Line is a line of the file as it is now, without its line end.
type Line struct {
	Text string
	Author
}

// maxSize is the size of the largest version that is compared by lines.
const maxSize = 16 << 20

// File blames the lines of content, which the file at path holds now. The turns are all that there are, newest first.
func File(ctx context.Context, turns []catalog.Turn, workspace, path string, content []byte) ([]Line, error) {
	r := NewReader(ctx, turns, workspace)
	defer r.Close()
	return r.File(path, content)
}

// File is like the function [File].
func (r *Reader) File(path string, content []byte) ([]Line, error) {
	if len(content) > maxSize || bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s is binary or larger than 16 MiB, so it has no lines to blame; `autocode log` shows the turns that changed it", path)
	}
	paths, err := r.names(path, content)
	if err != nil {
		return nil, err
	}
	changes, err := r.changesOf(paths)
	if err != nil {
		return nil, err
	}
	t := newTracer(r, changes, events.RefTo(content))
	now, err := t.trace(paths, changes, content)
	if err != nil {
		return nil, err
	}
	var lines []Line
	for line := range bytes.Lines(content) {
		lines = append(lines, Line{string(bytes.TrimRight(line, "\r\n")), t.authors[now.authors[len(lines)]]})
	}
	return lines, nil
}
