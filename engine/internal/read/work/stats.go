package work

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/events"
)

// Stats count the work of one agent with one model. A count that is known for none of its turns is nil.
type Stats struct {
	Agent string `json:"agent"`
	// Model is nil if the agent did not say.
	Model  *string `json:"model"`
	Turns  int     `json:"turns"`
	Calls  *int    `json:"calls"`
	Undone int     `json:"undone"`
	Usage  *Usage  `json:"usage"`
	// LinesWritten counts those that its calls added or changed, and LinesKept those of them that blame finds today.
	LinesWritten *int `json:"lines_written"`
	LinesKept    *int `json:"lines_kept"`
}

// Usage sums the turns that reported theirs.
type Usage struct {
	// Tokens is nil if none reported any.
	*Tokens
	CostUSD float64 `json:"cost_usd,omitzero"`
	// TurnsWithTokens and TurnsWithCost say how many turns the sums cover.
	TurnsWithTokens int `json:"turns_with_tokens"`
	TurnsWithCost   int `json:"turns_with_cost"`
}

// Tokens are counted as in [events.Usage].
type Tokens struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_tokens"`
	Output int64 `json:"output_tokens"`
}

// Tally adds up turns, of one repository after another.
type Tally struct{ rows []*Stats }

// Rows returns the counts, with the most turns first.
func (t *Tally) Rows() []Stats {
	rows := []Stats{}
	for _, row := range t.rows {
		rows = append(rows, *row)
	}
	slices.SortStableFunc(rows, func(a, b Stats) int { return cmp.Or(cmp.Compare(b.Turns, a.Turns), cmp.Compare(a.Agent, b.Agent)) })
	return rows
}

func (t *Tally) rowOf(turn catalog.Turn) *Stats {
	for _, row := range t.rows {
		if row.Agent == turn.Agent && *cmp.Or(row.Model, new("")) == turn.Model {
			return row
		}
	}
	row := &Stats{Agent: turn.Agent}
	if turn.Model != "" {
		row.Model = new(turn.Model)
	}
	t.rows = append(t.rows, row)
	return row
}

// plus adds to a count that may not have been known so far.
func plus(count *int, more int) *int { return new(*cmp.Or(count, new(0)) + more) }

// Add counts some of a repository's turns, given all of them, newest first, and the worktree that the reader is in, if any.
// Turns that only took work back do not count.
func (t *Tally) Add(ctx context.Context, turns, all []catalog.Turn, here string) error {
	turns = slices.DeleteFunc(slices.Clone(turns), catalog.Turn.TakesBack)
	kept, err := keptLines(ctx, turns, all, here)
	if err != nil {
		return err
	}
	var files stores
	defer files.Close()
	for _, turn := range turns {
		row := t.rowOf(turn)
		if !isLaterPart(turn, turns) {
			if row.Turns++; turn.Undone {
				row.Undone++
			}
		}
		if turn.Notes.Hooked || len(turn.Calls) > 0 {
			row.Calls = plus(row.Calls, len(turn.Calls))
		}
		row.addUsage(turn.Usage)
		if turn.Notes.Gap() != "" && len(turn.Paths) == 0 {
			continue
		}
		written, err := writtenLines(&files, turn)
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		if row.LinesWritten = plus(row.LinesWritten, written); kept != nil {
			row.LinesKept = plus(row.LinesKept, kept[turn.Position()])
		}
	}
	return nil
}

// isLaterPart reports whether a turn is what one of the others went on to do in another worktree.
func isLaterPart(turn catalog.Turn, others []catalog.Turn) bool {
	return turn.Notes.Joined && slices.ContainsFunc(others, func(first catalog.Turn) bool {
		return !first.Notes.Joined && first.Agent == turn.Agent && first.Prompt == turn.Prompt
	})
}

func (s *Stats) addUsage(usage events.Usage) {
	if usage.Tokens() > 0 || usage.CostUSD > 0 {
		s.Usage = cmp.Or(s.Usage, &Usage{})
	}
	if usage.Tokens() > 0 {
		sum := *cmp.Or(s.Usage.Tokens, &Tokens{})
		s.Usage.Tokens = &Tokens{sum.Input + usage.InputTokens, sum.Cached + usage.CachedTokens, sum.Output + usage.OutputTokens}
		s.Usage.TurnsWithTokens++
	}
	if usage.CostUSD > 0 {
		s.Usage.CostUSD = usage.Add(events.Usage{CostUSD: s.Usage.CostUSD}).CostUSD
		s.Usage.TurnsWithCost++
	}
}

// writtenLines does not count those of a file that was only renamed.
func writtenLines(files *stores, turn catalog.Turn) (count int, err error) {
	for _, call := range turn.Work() {
		changes, err := files.changesOf(turn, call)
		if err == nil {
			changes, _, err = patch.FindRenames(files, changes)
		}
		if err != nil {
			return 0, err
		}
		for _, change := range changes {
			if !change.New.IsFile() || change.New.Kind == events.Symlink {
				continue
			}
			stat, err := patch.PreviewChange(io.Discard, files, change)
			if err != nil {
				return 0, err
			}
			count += stat.Added
		}
	}
	return count, nil
}
