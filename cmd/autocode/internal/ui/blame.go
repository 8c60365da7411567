package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// PrintBlame gives each line its position, and then each turn its prompt, which would leave a line no room.
func PrintBlame(out *term.Stream, lines []engine.BlamedLine) {
	who := func(line engine.BlamedLine) string {
		if line.Doubtful {
			return line.Position.String() + "?"
		}
		return cmp.Or(line.Position.String(), string(line.By))
	}
	width := 0
	for _, line := range lines {
		width = max(width, len(who(line)))
	}
	var turns []engine.BlamedLine
	listed := map[engine.Position]bool{{}: true}
	for _, line := range lines {
		style := term.Dim
		if line.By == engine.ByAgent {
			style = term.Yellow
		}
		head := fmt.Sprintf("%-*s %*d)", width, who(line), len(strconv.Itoa(lines[len(lines)-1].Line)), line.Line)
		out.Printf("%s %s\n", out.Paint(style, term.Escape(head)), strings.ReplaceAll(line.Text, "\t", "    "))
		if !listed[line.Turn] {
			listed[line.Turn], turns = true, append(turns, line)
		}
	}
	slices.SortStableFunc(turns, func(a, b engine.BlamedLine) int { return a.At.Compare(b.At) })
	for _, turn := range turns {
		if turn.From != "" {
			turn.Agent += "  from " + turn.From
		}
		out.Printf("\n%s  %s\n", out.Paint(term.Yellow, term.Escape(turn.Turn.String())), out.Paint(term.Dim, term.Escape(turn.At.Local().Format("2006-01-02 15:04")+"  "+turn.Agent)))
		out.Printf("  > %s\n", term.Fit(strings.Join(strings.Fields(turn.Prompt), " "), out.Width()-4))
	}
}
