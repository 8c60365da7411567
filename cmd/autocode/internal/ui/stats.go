package ui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

const unknown = "-"

// PrintStats prints a row for each agent and model.
func PrintStats(out *term.Stream, rows []engine.AgentStats) {
	if len(rows) == 0 {
		out.Printf("There is no turn to count.\n")
		return
	}
	const names = 2 // These columns are aligned left.
	table := [][]string{{"agent", "model", "turns", "calls", "undone", "tokens", "cost", "written", "kept"}}
	for _, row := range rows {
		table = append(table, statsCells(row))
	}
	widths := make([]int, len(table[0]))
	for _, cells := range table {
		for n, cell := range cells {
			widths[n] = max(widths[n], runewidth.StringWidth(cell))
		}
	}
	for n, cells := range table {
		for column, cell := range cells {
			if cells[column] = runewidth.FillLeft(cell, widths[column]); column < names {
				cells[column] = runewidth.FillRight(cell, widths[column])
			}
		}
		line := term.Safe(strings.Join(cells, "  "))
		if n == 0 {
			line = out.Paint(term.Bold, line)
		}
		out.Printf("%s\n", line)
	}
}

func statsCells(row engine.AgentStats) []string {
	count := func(n *int) string {
		if n == nil {
			return unknown
		}
		return humanize.Comma(int64(*n))
	}
	sum := func(text string, turns int) string {
		if turns < row.Turns {
			return text + "+"
		}
		return text
	}
	tokens, cost := unknown, unknown
	if usage := row.Usage; usage != nil {
		if usage.Tokens != nil {
			tokens = sum(humanize.Comma(usage.Input+usage.Cached+usage.Output), usage.TurnsWithTokens)
		}
		if usage.CostUSD >= 1 {
			cost = sum(fmt.Sprintf("$%.2f", usage.CostUSD), usage.TurnsWithCost)
		} else if usage.CostUSD > 0 {
			cost = sum(fmt.Sprintf("$%.4f", usage.CostUSD), usage.TurnsWithCost)
		}
	}
	return []string{
		string(term.Fit(row.Agent, 20)), string(term.Fit(*cmp.Or(row.Model, new(unknown)), 40)), count(&row.Turns), count(row.Calls), count(&row.Undone),
		tokens, cost, count(row.LinesWritten), count(row.LinesKept),
	}
}
