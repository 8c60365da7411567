package engine

import (
	"context"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/blame"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/events"
)

// LineOrigin says where a line came from.
type LineOrigin = blame.By

// The origins of a line.
const (
	ByAgent = blame.Agent
	// ByOutside is a line that was written while recording was on, by something other than an agent's call.
	ByOutside = blame.Outside
	// ByEarlier is a line that was there when recording began.
	ByEarlier = blame.Earlier
)

// BlamedLine is a line of a file, and who wrote it. The fields after By are set only for an agent.
type BlamedLine struct {
	// Line counts from 1.
	Line     int        `json:"line"`
	Text     string     `json:"text"`
	By       LineOrigin `json:"by"`
	Position Position   `json:"position"`
	Agent    string     `json:"agent"`
	Prompt   string     `json:"prompt"`
	At       time.Time  `json:"at,omitzero"`
	// Turn is the position of the call's turn, and Doubtful says that someone else may have written the line while the call ran.
	Turn     Position `json:"turn,omitzero"`
	Doubtful bool     `json:"doubtful,omitempty"`
	// From is that of the turn, if it was imported or pulled.
	From string `json:"from,omitempty"`
}

// Blame gives each line of a file, as it is now, to the call that wrote it, across a workspace's task runs
// and its repository's sessions and imports. The path is relative to the workspace, and has slashes.
func Blame(ctx context.Context, workspace, path string, host Host) ([]BlamedLine, error) {
	known, err := catalog.Of(workspace, host)
	if err != nil {
		return nil, err
	}
	content, err := fsutil.ReadRegular(filepath.Join(workspace, path), events.MaxDocument)
	if err != nil {
		return nil, err
	}
	turns, err := known.About(ctx, path).Log(ctx, catalog.Filter{}, host.Observer)
	if err != nil {
		return nil, err
	}
	lines, err := blame.File(ctx, turns, workspace, path, content)
	blamed := make([]BlamedLine, len(lines))
	for n, line := range lines {
		blamed[n] = BlamedLine{Line: n + 1, Text: line.Text, By: line.By}
		if turn := line.Turn; turn != nil {
			blamed[n].Position, blamed[n].Agent, blamed[n].Prompt, blamed[n].At = line.Position, turn.Agent, turn.Prompt, turn.At
			blamed[n].Turn, blamed[n].Doubtful, blamed[n].From = turn.Position(), line.Doubtful, turn.Origin
		}
	}
	return blamed, err
}
