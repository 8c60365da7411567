package ui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// PrintTurn prints a turn as `log` lists it.
func PrintTurn(out *term.Stream, turn engine.Turn, allCalls bool) {
	facts := []string{turn.At.Local().Format("2006-01-02 15:04"), cmp.Or(turn.Model, turn.Agent)}
	if turn.Usage.Tokens() > 0 {
		facts = append(facts, turn.Usage.String())
	}
	out.Printf("%s  %s\n", out.Paint(term.Yellow, term.Escape(turn.Position)), out.Paint(term.Dim, term.Escape(strings.Join(facts, "  "))))
	line := func(sign, text string) {
		if text = strings.Join(strings.Fields(text), " "); text != "" {
			out.Printf("  %s %s\n", sign, term.Fit(text, out.Width()-3-len(sign)))
		}
	}
	line(">", turn.Prompt)
	quiet, told := 0, false
	for n, call := range turn.Calls {
		if len(call.Paths) == 0 && !allCalls {
			quiet++
			continue
		}
		if line(fmt.Sprintf(" .%-2d", n+1), call.Label); len(call.Paths) > 0 {
			changed := "changed"
			if told = true; !call.Exact {
				changed = "may have changed"
			}
			out.Printf("       %s\n", out.Paint(term.Dim, term.Fit(changed+" "+strings.Join(call.Paths, ", "), out.Width()-7)))
		}
	}
	if !told && len(turn.Paths) > 0 {
		line(" ", "changed "+strings.Join(turn.Paths, ", "))
	}
	if quiet > 0 {
		out.Printf("   %s\n", out.Paint(term.Dim, term.Safe(Plural(quiet, "call")+" changed nothing")))
	}
	for _, commit := range turn.Commits {
		line(" commit", fmt.Sprintf("%.7s %s", commit.ID, commit.Subject))
	}
	for _, left := range turn.NotCaptured {
		line("!", "not captured: "+left.Path+" ("+left.Why+")")
	}
	line("<", turn.Answer)
	line("!", turn.Trouble)
	out.Printf("\n")
}
